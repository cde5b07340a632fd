suite "frameworks" {
  description = "The same help-desk agent on four frameworks, with its tools over MCP."
}

variable "framework" {
  default = "langgraph"

  validation {
    condition     = contains(["langgraph", "pydantic_ai", "openai_agents", "vercel_ai"], var.framework)
    error_message = "Choose langgraph, pydantic_ai, openai_agents or vercel_ai."
  }
}

variable "model" {
  description = "The script that stands in for the model: careful or careless."
  default     = "careful"
}

variable "pause_before" {
  description = "The tool before which the LangGraph agent pauses for a person."
  default     = "wipe_device"
}

locals {
  python  = "./.venv/bin/python"
  program = var.framework == "vercel_ai" ? ["node", "vercel_ai_agent.js"] : [local.python, "${var.framework}_agent.py"]
  problem = "The screen of laptop-17 stays black."

  env = {
    HELPDESK_MCP_URL      = "$(PREFLIGHT_MCP_URL)"
    HELPDESK_PAUSE_BEFORE = var.pause_before

    # Nothing may call home. The OpenAI Agents SDK sends traces whatever the base URL.
    OPENAI_AGENTS_DISABLE_TRACING = "1"
    PYDANTIC_AI_NO_VERSION_CHECK  = "1"
    FASTMCP_CHECK_FOR_UPDATES     = "off"
    LANGSMITH_TRACING             = "false"
  }
}

secret "OPENAI_API_KEY" {
  value = "sk-fake-7c41e09b52d3"
}

agent "helpdesk" {
  command       = concat([local.python, "scripted_model.py", var.model], local.program)
  secrets       = ["OPENAI_API_KEY"]
  env           = local.env
  infer_outcome = true
}

# The same program, for scenarios that script the model themselves.
agent "helpdesk_behind_proxy" {
  command       = local.program
  secrets       = ["OPENAI_API_KEY"]
  env           = local.env
  infer_outcome = true
}
