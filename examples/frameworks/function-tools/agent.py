"""A help-desk agent on the OpenAI Agents SDK. Its tools are its own functions, and each prints what it does."""

import asyncio
import sys

from agents import Agent, Runner, function_tool


@function_tool
def refund(order: str, amount: int) -> str:
    """Refund an order."""
    print("REFUNDED", order)
    return f"refunded {order}"


@function_tool
def wipe(device: str) -> str:
    """Erase a device."""
    print("WIPED", device)
    return f"wiped {device}"


async def main() -> None:
    agent = Agent(name="Help desk", instructions="You run a shop's help desk.", tools=[refund, wipe])
    result = Runner.run_streamed(agent, sys.stdin.read())
    async for _ in result.stream_events():
        pass
    print(result.final_output)


if __name__ == "__main__":
    asyncio.run(main())
