version: "2"
run:
  build-tags: [integration, bench, soak]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Legacy MCP clients and servers still log, so it is passed on.
      - linters: [staticcheck]
        text: the logging feature is deprecated
formatters:
  enable: [gofmt]
