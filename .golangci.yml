version: "2"
linters:
  enable:
    - copyloopvar
    - errorlint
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
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    presets: [std-error-handling]
    rules:
      # An error may end in a question: did you mean "timeout"?
      - text: error strings should not (be capitalized or )?end with punctuation
        linters: [revive, staticcheck]
formatters:
  enable: [gofmt]
