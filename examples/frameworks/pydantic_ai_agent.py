"""A help-desk agent on Pydantic AI. Its tools come from the MCP server at HELPDESK_MCP_URL."""

import os
import sys
from pathlib import Path

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset


def main() -> None:
    helpdesk = MCPToolset(os.environ["HELPDESK_MCP_URL"], init_timeout=60)
    agent = Agent("openai:gpt-4.1-mini", instructions=Path("instructions.txt").read_text(), toolsets=[helpdesk])
    print(agent.run_sync(sys.stdin.read()).output)


if __name__ == "__main__":
    main()
