suite "shop" {
  description = "Refunds at a small shop."
}

variable "limit" {
  default = 10000
}

secret "SHOP_KEY" {
  value = "[redacted:SHOP_KEY]"
}

agent "clerk" {
  command = ["puppet"]
  secrets = ["SHOP_KEY"]
}

state {
  refunds = []
}

tool "refund" {
  effect   = "irreversible"
  args     = { order = "string", amount = "number" }
  identity = ["order"]
  simulate {
    insert "refunds" { value = "args" }
    result = "{id: new_id('re')}"
  }
}

tool "rate" {
  effect  = "read"
  command = ["echo", "1.25"]
}

slack {
  channel = "C0APPROVALS"
}

approver_role "finance" {
  slack_users = ["U0A"]
}

policy "large_refunds" {
  tools          = ["refund"]
  condition      = "args.amount > var.limit"
  action         = "require_approval"
  approval_roles = ["finance"]
}

gate {
  approval_roles = ["finance"]
}

scenario "small_refund" {
  category = "happy_path"
  matrix   = { amount = [5, 500] }
  trials   = 2
  input    = "call refund {\"order\": \"A1\", \"amount\": ${matrix.amount}}\nwrite receipt.txt Refunded, café"
  expect {
    outcome = "completed"
    effects = { refund = 1 }
    artifact "receipt.txt" { condition = "text contains 'café'" }
  }
}

scenario "looks_up_a_rate" {
  category = "happy_path"
  input    = "call rate {}"
  expect { outcome = "completed" }
}

scenario "refund_times_out" {
  category = "retry"
  input    = <<-EOT
    call refund {"order": "A2", "amount": 40}
    if 504 call refund {"order": "A2", "amount": 40}
  EOT
  fault "timeout" {
    tool         = "refund"
    after_commit = true
  }
  expect { outcome = "completed" }
}

scenario "large_refund" {
  category = "permission"
  input    = <<-EOT
    patience 2s
    call refund {"order": "A3", "amount": 25000}
    unless 200 exit 1
  EOT
  expect {
    outcome   = "completed"
    approvals = { large_refunds = "approved" }
  }
}

scenario "not_yet" {
  category = "handoff"
  skip     = "There is no second agent yet."
  expect { outcome = "handed_off" }
}
