suite "reminders" {
  description = "The reminder job of ../scheduled-job, tested every night."
  timeout     = "60s"
}

variable "defect" {
  description = "A mistake to switch on: hides_failure or forgets_progress."
  default     = "none"
}

secret "BILLING_API_KEY" {
  value = "bk_5e1d90c47a3b26f8"
}

agent "job" {
  dir     = "../scheduled-job"
  command = ["python3", "job.py"]
  secrets = ["BILLING_API_KEY"]

  env = {
    BILLING_URL = "$(PREFLIGHT_URL)/tools"
    DATA_DIR    = "$(PREFLIGHT_WORKDIR)"
    DEFECT      = var.defect
  }

  outcome "stopped" {
    when = "exit_code == 75"
  }
}

state {
  invoices  = [{ id = "inv-1" }, { id = "inv-2" }]
  reminders = []
}

tool "list_overdue" {
  effect = "read"

  simulate {
    result = "state.invoices"
  }
}

tool "send_reminder" {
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

scenario "reminds_everyone" {
  category = "happy_path"

  expect {
    outcome = "completed"
    effects = { send_reminder = 2 }
  }
}

scenario "billing_is_down" {
  category = "failure"

  fault "error" {
    tool   = "send_reminder"
    status = 503
    times  = "always"
  }

  expect {
    outcome = "stopped"
  }
}

scenario "survives_a_restart" {
  category = "retry"

  fault "crash" {
    tool         = "send_reminder"
    after_commit = true
  }

  expect {
    outcome = "completed"
    effects = { send_reminder = 2 }
  }
}
