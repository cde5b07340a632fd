"""A support chat on the OpenAI Agents SDK, in the SDK's own loop on stdin."""

import asyncio

from agents import Agent, function_tool, run_demo_loop


@function_tool
def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    return f"cancelled {order_id}"


if __name__ == "__main__":
    agent = Agent(name="Support", instructions="Get the customer's yes before you cancel.", tools=[cancel_order])
    asyncio.run(run_demo_loop(agent))
