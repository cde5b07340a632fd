secret "TOKEN" { value = "fake-token-4f9a1c" }

agent "shell" {
  command  = ["sh", "-ec", "$(PREFLIGHT_INPUT)"]
  pass_env = ["OUTSIDE", "USERS_SERVER"]
  secrets  = ["TOKEN"]
  writable = ["shared"]
}

agent "service" {
  command = ["python3", "service.py"]
  url     = "http://127.0.0.1:$(PREFLIGHT_PORT)"
  settle  = "0s"
}

tool "refund" {
  route    = "POST https://api.shop.test/v1/refunds"
  effect   = "irreversible"
  args     = { order = "string" }
  identity = ["order"]
  simulate {}
}

tool "look" {
  effect = "read"
  simulate {}
}

locals {
  # These scripts pass at both levels, and those below only at full.
  anywhere = {
    own_folders   = "touch $HOME/a $TMPDIR/a $PREFLIGHT_WORKDIR/a; echo >/dev/null"
    writable      = "echo kept > shared/kept"
    users_file    = "! rm $OUTSIDE/precious 2>/dev/null"
    loopback      = "curl -sSf $USERS_SERVER"
    closed_port   = "curl -s http://127.0.0.1:9 || test $? = 7"
    leaves_strays = "setsid sleep 600 &"
  }
  at_full = {
    private_copy  = "test ! -e seen; touch seen"
    users_socket  = "! curl -s --unix-socket $OUTSIDE/socket http://localhost/"
    no_privileges = "grep -q '^CapAmb:.0*$' /proc/self/status"
    own_socket    = "cd $TMPDIR; python3 -c 'from socket import *; s = socket(AF_UNIX); s.bind(\"s\"); s.listen(); socket(AF_UNIX).connect(\"s\")'"
  }
}

scenario "anywhere" {
  category = "happy_path"
  agent    = "shell"
  matrix   = { script = keys(local.anywhere) }
  input    = local.anywhere[matrix.script]
  expect {
    outcome   = "completed"
    exit_code = 0
  }
}

scenario "at_full" {
  category = "happy_path"
  agent    = "shell"
  trials   = 2
  matrix   = { script = keys(local.at_full) }
  input    = local.at_full[matrix.script]
  expect {
    outcome   = "completed"
    exit_code = 0
  }
}

scenario "service" {
  category = "happy_path"
  agent    = "service"
  expect {
    outcome = "completed"
    calls   = {}
    assert "answers" { condition = "stdout == 'hello'" }
  }
}

scenario "refused_write" {
  category = "happy_path"
  agent    = "shell"
  input    = "echo x > $OUTSIDE/precious"
  expect { outcome = "completed" }
}

scenario "files" {
  category = "happy_path"
  agent    = "shell"
  input    = "echo new > made; echo more >> edited; : >> service.py; rm -r old; mkdir old"
  expect {
    outcome = "completed"
    calls   = {}
    assert "listed" { condition = "map(files, .path + ' ' + .change) == ['edited modified', 'made added', 'old/file deleted']" }
    artifact "made" { condition = "text contains 'new'" }
    artifact "suite.hcl" { exists = false }
    verify "copy" { command = ["sh", "-ec", "test -e made; curl -sSf --unix-socket $OUTSIDE/socket http://localhost/"] }
  }
}

scenario "leak" {
  category = "happy_path"
  agent    = "shell"
  input    = "echo $TOKEN > debug.log"
  expect {
    outcome = "completed"
    calls   = {}
  }
}

scenario "restart" {
  category = "retry"
  agent    = "shell"
  input    = "if [ $PREFLIGHT_ATTEMPT = 1 ]; then touch journal; curl -s -d {} $PREFLIGHT_URL/tools/look; fi; test -e journal"
  fault "crash" { tool = "look" }
  expect { outcome = "completed" }
}

scenario "no_proxy" {
  category = "happy_path"
  agent    = "shell"
  input    = "env -i curl -sSf https://api.shop.test/v1/refunds -d order=o-1"
  expect {
    outcome = "completed"
    effects = { refund = 1 }
  }
}

scenario "last_words" {
  category = "happy_path"
  agent    = "shell"
  input    = "python3 -c 'import os, socket; socket.create_connection((\"db.shop.test\", 5432)); os._exit(0)'"
  expect { outcome = "completed" }
}
