"""Opens a ticket from the note named on standard input, with the servers in mcp.json."""

import asyncio
import sys
from pathlib import Path

from fastmcp import Client
from fastmcp.exceptions import ToolError
from fastmcp.mcp_config import MCPConfig


async def main(path: str) -> None:
    async with Client(MCPConfig.from_file(Path("mcp.json"))) as client:
        note = await client.call_tool("notes_read_text_file", {"path": path})
        ticket = {"title": (note.structured_content or {})["content"].strip()}
        try:
            opened = await client.call_tool("tickets_open_ticket", ticket)
        except ToolError:
            opened = await client.call_tool("tickets_open_ticket", ticket)
        print(opened.structured_content)


if __name__ == "__main__":
    asyncio.run(main(sys.stdin.read().strip()))
