version: "2"
run:
  build-tags: [integration]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
