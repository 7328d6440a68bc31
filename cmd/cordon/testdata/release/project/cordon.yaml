# Every key that the release knew.
suites:
  unit:
    kind: gtest
    paths: [unit.sh]
    build: touch built
    args: --gtest_color=no
    env: {FROM_SUITE: suite}
    dir: .
    wrap: env FROM_WRAP=wrap
    timeout: 5m
    gpu: any
  python:
    paths: py
    matrix: {MODE: [fast, exact]}
    whole: [nothing]
  smoke:
    command: test "$FROM_SUITE" = smoke
    env: {FROM_SUITE: smoke}
    gpu: none

profiles:
  default: {jobs: 1}
  checked: {memcheck: true, suppressions: rules.yaml, retries: 1}
  every-key: {
    filter: [Env.*], keyword: Env, marker: "", lf: false, ff: true, shard: 1/1, timings: then/finished.json, min-tests: 1,
    allow-skipped: true, jobs: auto, exitfirst: false, maxfail: 9, timeout: 90, run-timeout: 1h30m, retries: 0,
    fail-flaky: yes, repeat: 2, until-fail: true, isolate: test, fast-start: true, no-fork: true, no-build: false, gpus: [0],
    require-gpu: true, python: python3, resume: false, slurm: false, bisect: false, memcheck: false, tool: "racecheck,memcheck",
    suppressions: [rules.yaml], sanitizer: compute-sanitizer, baseline: then/finished.json, only-new: true, leak-check: true,
    keep-pools: false, max-reports: 500, no-diagnose: true, junit: every.xml, junit-strict: true, json: every.json,
    html: every.html, verbose: 2, quiet: true, show-output: false, durations: 3, color: never, out: every, keep-runs: 5}

overrides:
  - {filter: [Env.Override], timeout: 1h, env: {FROM_SUITE: override}, keep-pools: true, gpu: 30%, skip-tools: [racecheck]}
  - {filter: Plain.Skipped, skip: needs two nodes}
  - {filter: Plain.MeantFault, expect-fault: true}

tools:
  memcheck: {timeout-multiplier: 2.5, args: --padding 64}

slurm: {shards: 2, partition: gpu, gpus: 1, time: 2h, options: --account=ci, resubmits: 1}
