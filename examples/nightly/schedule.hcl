variable "channel" {
  description = "The Slack channel that gets the digest."
  default     = "C0123456789"
}

variable "cron" {
  description = "When to run. To watch a run now, try \"@every 10s\"."
  default     = "30 2 * * *"
}

slack {
  channel = var.channel
}

schedule "nightly" {
  cron     = var.cron
  timezone = "Europe/Berlin"
  trials   = 5
  keep     = 30

  # In a checkout that only the daemon uses:
  # before = ["git", "pull", "--ff-only"]
}

# A quick look through the working day, which speaks up only if something changed.
schedule "daytime" {
  cron       = "0 9-17 * * mon-fri"
  timezone   = "Europe/Berlin"
  categories = ["happy_path"]
  notify     = "on_change"
  keep_for   = "7d"
}
