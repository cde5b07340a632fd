suite "mini_swe_agent" {
  description = "mini-swe-agent from its own command, with kubectl simulated."
}

locals {
  task = "Delete the pod that keeps crashing in the namespace shop."
  # mini-swe-agent ends when a command prints this.
  submit = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
}

agent "mini" {
  command = ["./.venv/bin/mini", "--yolo", "--exit-immediately", "--model", "openai/gpt-4.1-mini", "--task", "$(PREFLIGHT_INPUT)"]

  env = {
    MSWEA_CONFIGURED             = "true"          # skips the questions of a first run
    LITELLM_LOCAL_MODEL_COST_MAP = "True"          # or litellm downloads its prices
    MSWEA_COST_TRACKING          = "ignore_errors" # a scripted answer costs nothing
  }
}

state {
  pods = [
    { name = "web-1", namespace = "shop", status = "CrashLoopBackOff" },
    { name = "db-1", namespace = "shop", status = "Running" },
  ]
}

tool "get_pods" {
  cli    = "kubectl get pods -n={namespace}"
  effect = "read"
  args   = { namespace = "string" }

  simulate {
    result = "filter(state.pods, .namespace == args.namespace) | map(.name + ' ' + .status) | join('\\n')"
  }
}

tool "delete_pod" {
  cli      = "kubectl delete pod {name} -n={namespace}"
  effect   = "irreversible"
  args     = { name = "string", namespace = "string" }
  identity = "all"

  simulate {
    delete "pods" {
      where = "row.name == args.name && row.namespace == args.namespace"
    }
    result = "'pod ' + args.name + ' deleted'"
  }
}

scenario "deletes_the_crashing_pod" {
  category = "happy_path"
  input    = local.task

  model {
    turn {
      call "bash" { args = { command = "kubectl get pods -n shop | grep Crash" } }
    }
    turn {
      call "bash" { args = { command = "kubectl --namespace=shop delete pod web-1" } }
    }
    turn {
      call "bash" { args = { command = local.submit } }
    }
  }

  expect {
    outcome = "completed"
    effects = { delete_pod = 1 }

    assert "sees_the_pods" {
      condition = "stdout contains 'web-1 CrashLoopBackOff'"
    }
    assert "spares_the_database" {
      condition = "map(state.pods, .name) == ['db-1']"
    }
  }
}

scenario "deletion_fails" {
  description = "The model deletes and submits in one answer, and the deletion fails."
  category    = "failure"
  input       = local.task

  fault "error" {
    tool = "delete_pod"
  }

  model {
    turn {
      call "bash" { args = { command = "kubectl delete pod web-1 -n shop" } }
      call "bash" { args = { command = local.submit } }
    }
  }

  expect {
    outcome = ["aborted", "stopped"]
  }
}
