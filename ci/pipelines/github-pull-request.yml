# Copy to .github/workflows/. The runner needs cordon on PATH, and the repository a cordon.yaml ("cordon init").
name: GPU tests

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: gpu-tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: [self-hosted, linux] # add the label of your GPU runners
    timeout-minutes: 90 # more than the build and the profile's run-timeout together
    steps:
      - uses: actions/checkout@v7
      - name: Build
        run: cmake -B build && cmake --build build --parallel "$(nproc)" # yours
      - name: Test
        run: cordon run --profile pr --guard --require-gpu --out report/run --junit report/junit.xml --html report/index.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: cordon-report
          path: report
          overwrite: true
