version: "2"
linters:
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    # The directions of imports. Go's own rule for internal folders hides each framework behind package suites.
    depguard:
      rules:
        # These know nothing of the rest of cordon.
        leaves:
          files: ["**/isolate/*.go", "**/internal/result/*.go", "**/internal/filter/*.go", "**/internal/fault/*.go", "**/internal/schedule/*.go", "!$test"]
          deny:
            - pkg: github.com/cordon-ci/cordon
        # Decisions are made with no process, file or goroutine.
        pure:
          files: ["**/internal/dispatch/*.go", "**/internal/verdict/*.go", "**/internal/schedule/*.go", "!$test"]
          deny:
            - pkg: os
            - pkg: syscall
            - pkg: context
            - pkg: sync
        # A verdict follows from attempts alone.
        verdict:
          files: ["**/internal/verdict/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/cordon-ci/cordon/internal/result
          deny:
            - pkg: github.com/cordon-ci/cordon
        # The dispatcher has no worker, GPU, checker or console.
        dispatch:
          files: ["**/internal/dispatch/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/cordon-ci/cordon/internal/config
            - github.com/cordon-ci/cordon/internal/history
            - github.com/cordon-ci/cordon/internal/journal
            - github.com/cordon-ci/cordon/internal/plan
            - github.com/cordon-ci/cordon/internal/result
            - github.com/cordon-ci/cordon/internal/schedule
            - github.com/cordon-ci/cordon/internal/verdict
            - github.com/cordon-ci/cordon/suites$
          deny:
            - pkg: github.com/cordon-ci/cordon
        # A framework knows of processes and statuses, and not of runs.
        suites:
          files: ["${base-path}/suites/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/cordon-ci/cordon/suites
            - github.com/cordon-ci/cordon/isolate
            - github.com/cordon-ci/cordon/internal/atomicfile
            - github.com/cordon-ci/cordon/internal/clip
            - github.com/cordon-ci/cordon/internal/fault
            - github.com/cordon-ci/cordon/internal/filter
            - github.com/cordon-ci/cordon/internal/ranks
            - github.com/cordon-ci/cordon/internal/result
            - github.com/cordon-ci/cordon/internal/schedule
          deny:
            - pkg: github.com/cordon-ci/cordon
        # A checker knows of processes and findings, and not of runs or frameworks.
        checkers:
          files: ["**/internal/check/**", "**/memcheck/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/cordon-ci/cordon/memcheck
            - github.com/cordon-ci/cordon/isolate
            - github.com/cordon-ci/cordon/internal/check
            - github.com/cordon-ci/cordon/internal/kernel
            - github.com/cordon-ci/cordon/internal/preload
            - github.com/cordon-ci/cordon/internal/verdict
            - github.com/cordon-ci/cordon/internal/clip
            - github.com/cordon-ci/cordon/internal/fault
            - github.com/cordon-ci/cordon/internal/filter
            - github.com/cordon-ci/cordon/internal/result
            - github.com/cordon-ci/cordon/internal/yamlfile
          deny:
            - pkg: github.com/cordon-ci/cordon
        # A report is made from a finished run alone.
        reports:
          files: ["**/internal/report/**", "**/junit/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/cordon-ci/cordon/internal/check/symbol
            - github.com/cordon-ci/cordon/internal/clip
            - github.com/cordon-ci/cordon/internal/report
            - github.com/cordon-ci/cordon/internal/result
          deny:
            - pkg: github.com/cordon-ci/cordon
        # Only the table names a checker.
        table-of-checkers:
          files: ["$all", "!**/internal/check/checkers/*.go", "!$test"]
          deny:
            - pkg: github.com/cordon-ci/cordon/memcheck
            - pkg: github.com/cordon-ci/cordon/internal/check/guard
        # Nothing that a run is made of looks back at it.
        run:
          files: ["**/internal/**", "!**/internal/run/*.go", "!**/internal/slurm/*.go", "!$test"]
          deny:
            - pkg: github.com/cordon-ci/cordon/internal/run
            - pkg: github.com/cordon-ci/cordon/internal/dispatch
        # One package talks to NVML.
        nvml:
          files: ["$all", "!**/internal/gpu/*.go", "!$test"]
          deny:
            - pkg: github.com/NVIDIA/go-nvml
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTicker|NewTimer)$
          msg: decisions are made with no clock
    misspell:
      ignore-rules: [rela, cancelled, gaurd]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path-except: ^internal/(dispatch|verdict|schedule)/
        linters: [forbidigo]
      # An error may end in a question: did you mean "timeout"?
      - text: error strings should not (be capitalized or )?end with punctuation
        linters: [revive, staticcheck]
formatters:
  enable: [gofmt]
