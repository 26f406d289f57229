version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errchkjson
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
