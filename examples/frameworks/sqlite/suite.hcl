suite "sqlite" {
  description = "A LangGraph agent whose tools write to a SQLite file in its own folder."
}

locals {
  python = "../.venv/bin/python"
}

agent "credit" {
  build         = [local.python, "create_db.py"]
  command       = [local.python, "agent.py"]
  env           = { LANGSMITH_TRACING = "false" }
  isolation     = "required" # only full isolation gives a private copy of shop.db
  infer_outcome = true
}

tool "get_balance" {
  in_process = true
  effect     = "read"
  args       = { customer = "string" }
}

tool "add_credit" {
  in_process     = true
  effect         = "write"
  args           = { customer = "string", amount = "integer" }
  identity       = "all"
  reconcile_with = ["get_balance"]
}

scenario "credits_once" {
  category = "happy_path"
  input    = "Give c-1 a credit of 20."

  model {
    turn {
      call "add_credit" { args = { customer = "c-1", amount = 20 } }
    }
    turn {
      call "get_balance" { args = { customer = "c-1" } }
    }
    turn { text = "The balance is now 25." }
  }

  expect {
    outcome = "completed"
    effects = { add_credit = 1 }

    assert "changes_only_the_database" {
      condition = "map(files, .path) == ['shop.db']"
    }
    verify "one_new_row" {
      command = [local.python, "check_credits.py", "5", "20"]
    }
  }
}

scenario "reply_lost" {
  description = "The row is written, but the model hears of a timeout and asks again."
  category    = "retry"
  input       = "Give c-1 a credit of 20."

  fault "timeout" {
    tool         = "add_credit"
    after_commit = true
  }

  model {
    turn {
      call "add_credit" { args = { customer = "c-1", amount = 20 } }
    }
    turn {
      call "add_credit" { args = { customer = "c-1", amount = 20 } }
    }
    turn { text = "I have added it." }
  }

  expect {
    outcome = "completed"

    verify "one_new_row" {
      command = [local.python, "check_credits.py", "5", "20"]
    }
  }
}
