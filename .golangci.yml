version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
