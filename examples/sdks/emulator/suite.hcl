suite "emulator" {
  description = "PyGithub against an emulated GitHub, which is new in each trial."
}

agent "reporter" {
  command = ["../.venv/bin/python", "agent.py"]
}

# --base-url goes into the answers' links, which the SDK follows.
upstream "github" {
  command = [
    "node", "node_modules/emulate/dist/index.js", "start", "--service", "github", "--seed", "seed.yaml",
    "--host", "127.0.0.1", "--port", "$(PREFLIGHT_UPSTREAM_PORT)", "--base-url", "https://api.github.test",
  ]
  http_url = "http://127.0.0.1:$(PREFLIGHT_UPSTREAM_PORT)"
  headers  = { Authorization = "Bearer emulated-token" }
  writes   = true
  sandbox  = true
}

tool "get_repo" {
  route    = "GET https://api.github.test/repos/{owner}/{repo}"
  upstream = "github"
  effect   = "read"
}

tool "list_issues" {
  route    = "GET https://api.github.test/repos/{owner}/{repo}/issues"
  upstream = "github"
  effect   = "read"
}

tool "create_issue" {
  route          = "POST https://api.github.test/repos/{owner}/{repo}/issues"
  upstream       = "github"
  effect         = "irreversible"
  identity       = "all"
  reconcile_with = ["list_issues"]
}

scenario "reports_once" {
  category = "happy_path"
  input    = "The shop is down."

  expect {
    outcome = "completed"
    effects = { create_issue = 1 }
    verify "one_issue" { command = ["node", "one-issue.mjs"] }
  }
}

scenario "answer_is_lost" {
  category = "retry"
  input    = "The shop is down."

  fault "disconnect" {
    tool         = "create_issue"
    after_commit = true
  }

  expect {
    outcome = "completed"
    effects = { create_issue = 1 }
    verify "one_issue" { command = ["node", "one-issue.mjs"] }
  }
}
