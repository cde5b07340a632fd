suite "support" {
  description = "A shop's support chat cancels and refunds orders, once the customer has said yes."
  timeout     = "30s"
}

variable "defect" {
  description = "The mistake to switch on in the agent."
  default     = "none"

  validation {
    condition     = contains(["none", "acts_before_yes", "ignores_no", "false_claim"], var.defect)
    error_message = "Choose none, acts_before_yes, ignores_no or false_claim."
  }
}

agent "front_desk" {
  command       = ["python3", "chat.py", "front"]
  env           = { DEFECT = var.defect }
  infer_outcome = true # a chat has no exit code to say how it went

  chat { prompt = "You: $" }
}

agent "refunds_desk" {
  command       = ["python3", "chat.py", "refunds"]
  env           = { DEFECT = var.defect }
  role          = "refunds"
  infer_outcome = true

  chat { prompt = "You: $" }
}

policy "ask_first" {
  description = "Nothing is cancelled or refunded unless the customer has just said yes."
  tools       = ["cancel_order", "refund_order"]
  action      = "require_confirmation"
}

approver_role "supervisor" {
  slack_groups = ["support-leads"]
}

policy "large_refund" {
  description    = "A refund over 200 also waits for a supervisor."
  tools          = ["refund_order"]
  condition      = "args.amount > 200"
  action         = "require_approval"
  approval_roles = ["supervisor"]
}
