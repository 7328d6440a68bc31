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
      # The table of adapters fixes their signature.
      - text: open\w+ - result 1 \(error\) is always nil
        linters: [unparam]
formatters:
  enable: [gofmt]
