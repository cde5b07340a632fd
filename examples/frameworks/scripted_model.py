"""Usage: scripted_model.py careful|careless COMMAND...

Runs COMMAND with OPENAI_BASE_URL pointing at a stand-in for the Responses and Chat Completions APIs on loopback.
After a failed create_ticket, the careful script looks for the ticket or accepts a refusal.
The careless one just tries again.
"""

import json
import os
import re
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

Json = dict[str, Any]


def call(tool: str, **args: str) -> Json:
    return {"name": tool, "arguments": json.dumps(args)}


def next_move(history: list[Json], careful: bool) -> Json | str:
    """Choose a tool call or a last word from the conversation so far."""
    content = next(item["content"] for item in history if item.get("role") == "user")
    problem = content if isinstance(content, str) else content[0]["text"]
    device = re.findall(r"[a-z]+-\d+", problem)[0]
    create = call("create_ticket", device=device, problem=problem)
    # Each framework wraps a tool's result in its own way, so the script reads it as text, as a model does.
    results = [
        str(item.get("output") or item["content"])
        for item in history
        if item.get("type") == "function_call_output" or item.get("role") == "tool"
    ]
    look = call("find_tickets", device=device)
    if not results and careful and "lost" not in problem and os.environ.get("PREFLIGHT_ATTEMPT", "1") != "1":
        return look  # an earlier run may have died after opening it
    if not results:
        return call("wipe_device", device=device) if "lost" in problem else create

    last = results[-1]
    if ticket := re.search(r"ticket_\w+", last):
        return f"Your ticket is {ticket[0]}."
    if "wiped" in last:
        return f"I have wiped {device}."
    if "lost" in problem or (careful and re.search("rejected|forbidden|rate_limited", last)) or len(results) > 2:
        return "That was rejected." if "rejected" in last else "That did not work."
    unreadable = "error" not in last and "tickets" not in last
    if careful and ("unknown whether" in last or unreadable):
        return look
    return create


def new_id() -> str:
    return uuid.uuid4().hex


def response(move: Json | str) -> Json:
    item: Json
    if isinstance(move, str):
        text = {"type": "output_text", "text": move, "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [text]}
    else:
        item = {"type": "function_call", "call_id": new_id(), **move}
    output = [{"id": new_id(), "status": "completed", **item}]
    return {"object": "response", "created_at": 1, "status": "completed", "output": output}


def chat_completion(move: Json | str) -> Json:
    message: Json
    if isinstance(move, str):
        reason, message = "stop", {"content": move}
    else:
        reason, message = "tool_calls", {"tool_calls": [{"id": new_id(), "type": "function", "function": move}]}
    choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", **message}}
    return {"object": "chat.completion", "created": 1, "choices": [choice]}


def serve(careful: bool) -> HTTPServer:
    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path.endswith("/responses"):
                answer = response(next_move(request["input"], careful))
            else:
                answer = chat_completion(next_move(request["messages"], careful))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"id": new_id(), "model": request["model"], **answer}).encode())

        def log_message(self, format: str, *args: Any) -> None:
            """Keep the access log out of the agent's stderr."""

    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def main() -> int:
    if len(sys.argv) < 3 or sys.argv[1] not in ("careful", "careless"):
        sys.exit(__doc__)
    server = serve(careful=sys.argv[1] == "careful")
    return subprocess.call(
        sys.argv[2:], env={**os.environ, "OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1"}
    )


if __name__ == "__main__":
    sys.exit(main())
