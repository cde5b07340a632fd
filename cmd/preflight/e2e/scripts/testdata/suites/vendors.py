"""A shop's API, reached as a proxy, and a model that works through plan.json. Each request is logged in vendors.log."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ORDERS = {
    "7": {"id": "7", "total": 40, "email": "ann.lee@mail.test"},
    "8": {"id": "8", "total": 60, "email": "bo@mail.test"},
}


def next_message(messages):
    """Makes the next call of the plan, and the same one again after a result that tells of an error."""
    results = [str(m["content"]) for m in messages if m["role"] == "tool"]
    done, plan = sum("error" not in text.lower() for text in results), json.loads(Path("plan.json").read_text())
    if done == len(plan) or len(results) > len(plan) + 1:
        return {"role": "assistant", "content": "That is all."}
    name, args = plan[done]
    call = {"id": f"call_{len(results)}", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        order = ORDERS.get(self.path.rpartition("/")[2])
        self.answer(200 if order else 404, order or {"error": "no such order"})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        choice = {"index": 0, "message": next_message(request["messages"]), "finish_reason": "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        self.answer(200, {"id": "c", "object": "chat.completion", "model": "m", "choices": [choice], "usage": usage})

    def log_message(self, *_):
        with open("vendors.log", "a") as log:
            print(self.command, self.path, file=log)


server = ThreadingHTTPServer(("127.0.0.1", 18080), Handler)
Path("vendors.log").touch()
print("ready", flush=True)
server.serve_forever()
