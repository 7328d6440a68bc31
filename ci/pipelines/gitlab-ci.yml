# Copy into .gitlab-ci.yml, and add a weekly schedule under Build > Pipeline schedules.
# The jobs need cordon and curl on PATH, and the repository a cordon.yaml ("cordon init").

.gpu:
  tags: [gpu] # those of your GPU runners
  before_script:
    - cmake -B build -DCMAKE_CUDA_FLAGS=-lineinfo # your build
    - cmake --build build --parallel "$(nproc)"

.weekly:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  variables:
    # The package registry, since GitLab serves a branch's latest artifacts only from a pipeline that passed.
    BASELINE_URL: $CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/cordon-baseline/$CI_COMMIT_REF_SLUG/report.json

.report:
  artifacts:
    when: always
    paths: [report]
    reports:
      junit: report/junit.xml

gpu-tests:
  extends: [.gpu, .report]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH # its report tells which kernels a merge request changes
  variables:
    MAIN_URL: $CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/cordon-main/latest/report.json
  interruptible: true
  timeout: 90m # more than the build and the profile's run-timeout together
  script:
    - |
      rm -rf baseline
      curl -sSfL --create-dirs -H "JOB-TOKEN: $CI_JOB_TOKEN" -o baseline/report.json "$MAIN_URL" || rm -rf baseline
      if [ -f baseline/report.json ]; then set -- --baseline baseline/report.json; fi
      cordon run --profile pr --guard --require-gpu --out report/run --junit report/junit.xml --html report/index.html --json report/report.json "$@"
      if [ "$CI_PIPELINE_SOURCE" = push ]; then curl -sSf -H "JOB-TOKEN: $CI_JOB_TOKEN" --upload-file report/report.json "$MAIN_URL"; fi

# One job fetches the file, since shards with different timings would divide the tests differently.
memcheck-baseline:
  extends: .weekly
  script:
    - |
      mkdir -p baseline
      status=$(curl -sSL -H "JOB-TOKEN: $CI_JOB_TOKEN" -o baseline/report.json -w '%{http_code}' "$BASELINE_URL")
      case $status in
        200) ;;
        404) rm -f baseline/report.json
          echo "There is no earlier report, so findings are not compared with last week's, and shards are not balanced."
          exit 44 ;;
        *) echo "HTTP $status from $BASELINE_URL"; exit 1 ;;
      esac
  allow_failure:
    exit_codes: 44 # the pipeline goes on, and shows a warning
  artifacts:
    paths: [baseline]

memcheck-shard:
  extends: [.gpu, .weekly]
  needs: [memcheck-baseline]
  parallel: 4
  timeout: 6h # more than the build and the profile's run-timeout together
  script:
    - |
      if [ -f baseline/report.json ]; then set -- --timings baseline/report.json --baseline baseline/report.json; fi
      cordon run --profile weekly --require-gpu --shard auto --out "runs/${CI_NODE_INDEX:-1}" "$@"
  artifacts:
    when: always
    paths: [runs]

memcheck-merge:
  extends: [.weekly, .report]
  needs: [memcheck-shard]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always # also when shards failed
  script:
    # Beyond exit code 1 the run is incomplete, and no measure for the next.
    - |
      code=0
      cordon report runs --junit report/junit.xml --html report/index.html --json report/report.json || code=$?
      if [ "$code" -le 1 ]; then curl -sSf -H "JOB-TOKEN: $CI_JOB_TOKEN" --upload-file report/report.json "$BASELINE_URL"; fi
      exit "$code"
