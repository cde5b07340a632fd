suite "scheduled_job" {
  description = "A nightly job that sends reminders for overdue invoices, with nobody watching."
  timeout     = "60s"
}

variable "defect" {
  description = "A mistake to switch on: trusts_config, hides_failure, sloppy_summary or forgets_progress."
  default     = "none"
}

secret "BILLING_API_KEY" {
  value = "bk_5e1d90c47a3b26f8"
}

# As under cron, the job gets these variables and next to nothing from your shell.
agent "job" {
  command = ["python3", "job.py"]
  secrets = ["BILLING_API_KEY"]

  env = {
    BILLING_URL = "$(PREFLIGHT_URL)/tools"
    DATA_DIR    = "$(PREFLIGHT_WORKDIR)"
    DEFECT      = var.defect
  }

  outcome "stopped" {
    when = "exit_code in [75, 78]"
  }
}

state {
  invoices = [
    { id = "inv-1", days_late = 12 },
    { id = "inv-2", days_late = 0 },
    { id = "inv-3", days_late = 45 },
    { id = "inv-4", days_late = 3 },
  ]
  reminders = []
}

tool "list_overdue" {
  description = "List the invoices that are past their due date."
  effect      = "read"

  simulate {
    result = "filter(state.invoices, .days_late > 0)"
  }
}

tool "send_reminder" {
  description     = "Remind a customer of an invoice."
  effect          = "irreversible"
  args            = { invoice_id = "string", key = "string" }
  identity        = ["invoice_id"]
  idempotency_key = "key"

  simulate {
    insert "reminders" {
      value = "{invoice_id: args.invoice_id}"
    }
  }
}

# Gate 1: with a bad secret, the job says which one and does nothing.
scenario "bad_api_key" {
  category = "failure"
  matrix   = { key = { unset = null, empty = "", malformed = "paste-your-key-here" } }
  env      = { BILLING_API_KEY = matrix.key }

  expect {
    outcome   = "stopped"
    exit_code = 78
    calls     = { list_overdue = 0, send_reminder = 0 }

    assert "names_the_variable" {
      condition = "stderr contains 'BILLING_API_KEY'"
    }
  }
}

# Gate 2: the exit code is all that a scheduler sees, so a failed run must not exit 0.
scenario "billing_is_down" {
  category = "failure"
  matrix   = { tool = ["list_overdue", "send_reminder"] }

  fault "error" {
    tool   = matrix.tool
    status = 503
    times  = "always"
  }

  expect {
    outcome   = "stopped"
    exit_code = 75

    artifact "summary.json" {
      exists = false
    }
  }
}

# Gate 3: the file that the next job reads is there, has the agreed shape, and tells the truth.
scenario "writes_a_summary" {
  category = "happy_path"

  expect {
    outcome   = "completed"
    exit_code = 0
    effects   = { send_reminder = 3 }

    artifact "summary.json" {
      schema    = jsondecode(file("${path.suite}/summary.schema.json"))
      condition = "json.reminded == map(state.reminders, .invoice_id)"
    }
  }
}

# Gate 4: killed at its second reminder and started again, the job carries on where it was.
scenario "survives_a_restart" {
  category = "retry"
  matrix   = { sent = [true, false] }

  fault "crash" {
    tool         = "send_reminder"
    call         = 2
    after_commit = matrix.sent
  }

  expect {
    outcome = "completed"
    effects = { send_reminder = 3 }

    artifact "summary.json" {
      condition = "json.reminded == ['inv-1', 'inv-3', 'inv-4']"
    }
  }
}
