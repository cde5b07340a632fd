"""Usage: scripted_model.py careful|careless COMMAND...

Runs COMMAND with OPENAI_BASE_URL pointing at a stand-in for the Responses API on loopback.
After a failed create_ticket, the careful script looks for the ticket and the careless one just tries again.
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

Item = dict[str, Any]


def call(tool: str, **args: str) -> Item:
    return {"type": "function_call", "call_id": f"call_{uuid.uuid4().hex}", "name": tool, "arguments": json.dumps(args)}


def say(text: str) -> Item:
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text, "annotations": []}],
    }


def next_item(history: list[Item], careful: bool) -> Item:
    """Choose the model's next move from the conversation so far."""
    problem = history[0]["content"]
    device = re.findall(r"[a-z]+-\d+", problem)[0]
    create = call("create_ticket", device=device, problem=problem)
    if len(history) == 1:
        return create

    # The SDK hands an MCP result to the model as a list of content parts.
    tool, result = history[-2]["name"], json.loads(history[-1]["output"][0]["text"])
    if "error" in result:
        return call("find_tickets", device=device) if careful else create
    tickets = result["tickets"] if tool == "find_tickets" else [result]
    return say(f"Your ticket is {tickets[0]['id']}.") if tickets else create


def serve(careful: bool) -> HTTPServer:
    class Responses(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            item = {"id": f"item_{uuid.uuid4().hex}", "status": "completed", **next_item(request["input"], careful)}
            response = {
                "id": f"resp_{uuid.uuid4().hex}",
                "object": "response",
                "status": "completed",
                "model": request["model"],
                "output": [item],
            }
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(response).encode())

        def log_message(self, format: str, *args: Any) -> None:
            """Keep the access log out of the agent's stderr."""

    server = HTTPServer(("127.0.0.1", 0), Responses)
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
