# A suite with no Slack, which two of three keys sign off. The role "spare" is not the gate's.
variable "exit" { default = "0" }
variable "ann" {}
variable "bo" {}
variable "cy" {}
variable "other" {}
agent "a" { command = ["puppet"] }
approver_role "release" { public_keys = { ann = var.ann, bo = var.bo } }
approver_role "security" { public_keys = { ann_again = var.ann, cy = var.cy } }
approver_role "spare" { public_keys = { other = var.other } }
gate {
  approval_roles = ["release", "security"]
  quorum         = 2
}
scenario "s" {
  category = "happy_path"
  input    = "exit ${var.exit}"
  expect { outcome = "completed" }
}
