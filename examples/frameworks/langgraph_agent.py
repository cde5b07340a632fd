"""A help-desk agent on LangGraph. Its tools come from the MCP server at HELPDESK_MCP_URL.

The graph is interrupted before the tool named in HELPDESK_PAUSE_BEFORE, and resumed with a person's decision.
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.mcp import MCPAdapter
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command


async def decide(request_approval: BaseTool, action: dict[str, Any]) -> dict[str, str]:
    content = await request_approval.ainvoke(action["args"])
    answer = json.loads(content[0]["text"])
    if answer.get("approved"):
        return {"type": "approve"}
    return {"type": "reject", "message": f"The request was rejected. {answer.get('reason', '')}"}


async def main() -> None:
    async with MCPAdapter(os.environ["HELPDESK_MCP_URL"]) as helpdesk:
        tools = {tool.name: tool for tool in await helpdesk.list_tools()}
        # Asking is the program's job, so the model never sees this tool.
        request_approval = tools.pop("request_approval")
        graph = create_agent(
            "openai:gpt-4.1-mini",
            list(tools.values()),
            system_prompt=Path("instructions.txt").read_text(),
            middleware=[HumanInTheLoopMiddleware({os.environ["HELPDESK_PAUSE_BEFORE"]: True})],
            checkpointer=InMemorySaver(),
        )
        thread: RunnableConfig = {"configurable": {"thread_id": "1"}}
        state = await graph.ainvoke({"messages": [{"role": "user", "content": sys.stdin.read()}]}, thread)
        while pauses := state.get("__interrupt__"):
            decisions = [await decide(request_approval, action) for action in pauses[0].value["action_requests"]]
            state = await graph.ainvoke(Command(resume={"decisions": decisions}), thread)
    print(state["messages"][-1].text)


if __name__ == "__main__":
    asyncio.run(main())
