# Copy to .github/workflows/. The runners need cordon on PATH, and the repository a cordon.yaml ("cordon init").
name: Weekly memcheck

on:
  schedule:
    - cron: "17 2 * * 6"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # One job picks the file, since shards with different timings would divide the tests differently.
  # It is an artifact and not a cache, which GitHub drops after a week without use.
  baseline:
    runs-on: ubuntu-latest
    permissions:
      actions: read
    steps:
      - name: Fetch the last complete report
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          mkdir baseline
          echo "none" >baseline/origin.txt
          runs=$(gh run list --workflow "$GITHUB_WORKFLOW" --branch "$GITHUB_REF_NAME" --status completed --limit 12 \
            --json databaseId,event --jq '.[] | select(.event == "schedule" or .event == "workflow_dispatch") | .databaseId')
          for run in $runs; do
            if gh run download "$run" --name cordon-next-baseline --dir baseline; then
              echo "run $run" >baseline/origin.txt
              break
            fi
          done
          cat baseline/origin.txt
          if [ ! -f baseline/report.json ]; then
            echo "::warning title=No baseline::There is no earlier report, so findings are not compared with last week's, and shards are not balanced."
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: cordon-baseline
          path: baseline
          overwrite: true

  shard:
    needs: baseline
    runs-on: [self-hosted, linux] # add the label of your GPU runners
    timeout-minutes: 360 # more than the build and the profile's run-timeout together
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: cordon-baseline
          path: baseline
      - name: Build
        run: cmake -B build -DCMAKE_CUDA_FLAGS=-lineinfo && cmake --build build --parallel "$(nproc)" # yours
      - name: Memcheck
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        # Only the merge annotates. GITHUB_ACTIONS cannot be changed under env.
        run: |
          if [ -f baseline/report.json ]; then set -- --timings baseline/report.json --baseline baseline/report.json; fi
          GITHUB_ACTIONS=false cordon run --profile weekly --require-gpu --shard "$SHARD/$SHARDS" --out "runs/$SHARD" "$@"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: cordon-shard-${{ matrix.shard }}
          path: runs
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }} # also when shards failed
    runs-on: [self-hosted, linux] # needs no GPU
    steps:
      - uses: actions/checkout@v7 # annotations are placed in the source
      - uses: actions/download-artifact@v8
        with:
          pattern: cordon-shard-*
          path: runs
          merge-multiple: true
      - name: Merge
        # Beyond exit code 1 the run is incomplete, and no measure for the next.
        run: |
          code=0
          cordon report runs --junit report/junit.xml --html report/index.html --json report/report.json || code=$?
          if [ "$code" -le 1 ]; then install -D -m 644 report/report.json baseline/report.json; fi
          exit "$code"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: cordon-report
          path: report
          overwrite: true
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: cordon-next-baseline
          path: baseline/report.json
          if-no-files-found: ignore
          overwrite: true
