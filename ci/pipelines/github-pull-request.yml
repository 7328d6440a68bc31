# Copy to .github/workflows/. The runner needs cordon and gh on PATH, and the repository a cordon.yaml ("cordon init").
name: GPU tests

on:
  pull_request:
  push:
    branches: [main] # its report tells which kernels a pull request changes

permissions:
  contents: read
  actions: read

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
        run: cmake -B build -DCMAKE_CUDA_FLAGS=-lineinfo && cmake --build build --parallel "$(nproc)" # yours
      - name: Fetch the main branch's report
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          rm -rf baseline
          run=$(gh run list --workflow "$GITHUB_WORKFLOW" --branch main --event push --status success --limit 1 --json databaseId --jq '.[].databaseId')
          if [ -z "$run" ] || ! gh run download "$run" --name cordon-report --dir baseline; then
            echo "::warning title=No baseline::There is no report of the main branch, so every kernel counts as changed."
          fi
      - name: Test
        run: |
          if [ -f baseline/report.json ]; then set -- --baseline baseline/report.json; fi
          cordon run --profile pr --guard --require-gpu --out report/run --junit report/junit.xml --html report/index.html --json report/report.json "$@"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: cordon-report
          path: report
          overwrite: true
