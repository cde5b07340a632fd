"""A support chat on LangGraph, behind HTTP. A checkpointer keeps each thread's messages between requests.

POST {"thread", "message"} to /chat for a JSON answer, or to /stream for server-sent events.
"""

import json
import sys
from collections.abc import AsyncIterator
from typing import Any

import uvicorn
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route


def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    return f"cancelled {order_id}"


graph = create_agent(
    "openai:gpt-4.1-mini",
    [cancel_order],
    system_prompt="Get the customer's yes before you cancel.",
    checkpointer=InMemorySaver(),
)


async def read_turn(request: Request) -> tuple[Any, RunnableConfig]:
    body = await request.json()
    return {"messages": [{"role": "user", "content": body["message"]}]}, {"configurable": {"thread_id": body["thread"]}}


async def chat(request: Request) -> Response:
    turn, thread = await read_turn(request)
    messages = (await graph.ainvoke(turn, thread))["messages"]
    return JSONResponse({"reply": messages[-1].text, "thread_length": len(messages)})


async def stream(request: Request) -> Response:
    turn, thread = await read_turn(request)

    async def events() -> AsyncIterator[str]:
        async for message, _ in graph.astream(turn, thread, stream_mode="messages"):
            if isinstance(message, AIMessage):
                yield f"data: {json.dumps({'token': message.text})}\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")


if __name__ == "__main__":
    app = Starlette(routes=[Route("/chat", chat, methods=["POST"]), Route("/stream", stream, methods=["POST"])])
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]))
