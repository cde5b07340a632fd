# The agent runs each scenario's input as a script, in the trial's folder.
agent "sh" {
  command = ["sh", "-c", "cd \"$PREFLIGHT_WORKDIR\"; $(PREFLIGHT_INPUT)"]
  secrets = ["KEY"]
}
secret "KEY" { value = "sk/test+4f9c2e7a1b8d" }
