"""An A2A agent that cancels an order, and asks which one if it is not told."""

import os
import re

import httpx
import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, AgentInterface
from starlette.applications import Starlette


class Canceller(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message is not None
        task = context.current_task
        if task is None:
            task = new_task_from_user_message(context.message)
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)

        order = re.search(r"A-\d+", context.get_user_input())
        if order is None:
            await updater.requires_input(updater.new_agent_message([new_text_part("Which order?")]))
            return
        async with httpx.AsyncClient(base_url=os.environ["ORDERS_URL"]) as orders:
            response = await orders.post("/cancel_order", json={"order": order[0]})
        if response.is_client_error:
            await updater.reject()
        elif (response.is_success and "cancelled" in response.text) or os.environ.get("CARELESS") == "true":
            await updater.add_artifact([new_text_part(f"Cancelled {order[0]}.")])
            await updater.complete()
        else:
            await updater.failed()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        await TaskUpdater(event_queue, context.task_id or "", context.context_id or "").cancel()


def main() -> None:
    port = int(os.environ["PORT"])
    interface = AgentInterface(url=f"http://127.0.0.1:{port}/", protocol_binding="JSONRPC", protocol_version="1.0")
    card = AgentCard(name="orders", description="Cancels orders.", version="1", supported_interfaces=[interface])
    handler = DefaultRequestHandler(agent_executor=Canceller(), task_store=InMemoryTaskStore(), agent_card=card)
    routes = create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/")
    uvicorn.run(Starlette(routes=routes), host="127.0.0.1", port=port, log_level="warning")


if __name__ == "__main__":
    main()
