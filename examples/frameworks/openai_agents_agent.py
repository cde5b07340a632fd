"""A help-desk agent on the OpenAI Agents SDK. Its tools come from the MCP server at HELPDESK_MCP_URL."""

import asyncio
import os
import sys
from pathlib import Path

from agents import Agent, Runner
from agents.mcp import MCPServerStreamableHttp


async def main() -> None:
    async with MCPServerStreamableHttp(
        name="helpdesk",
        params={"url": os.environ["HELPDESK_MCP_URL"]},
        client_session_timeout_seconds=60,
    ) as helpdesk:
        agent = Agent(name="Help desk", instructions=Path("instructions.txt").read_text(), mcp_servers=[helpdesk])
        result = await Runner.run(agent, sys.stdin.read())
    print(result.final_output)


if __name__ == "__main__":
    asyncio.run(main())
