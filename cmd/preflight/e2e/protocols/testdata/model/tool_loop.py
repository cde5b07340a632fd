"""An agent that prints and runs whatever its model calls. Its input is the API, plain or streamed, and any options."""

import json
import os
import sys
import urllib.error
import urllib.request

api, mode, *options = sys.stdin.read().split()
URLS = {
    "chat": os.environ["OPENAI_BASE_URL"] + "/chat/completions",
    "responses": os.environ["OPENAI_BASE_URL"] + "/responses",
    "messages": os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages",
}


def ask(body):
    for _ in range(2):
        try:
            text = urllib.request.urlopen(URLS[api], json.dumps(body).encode()).read().decode()
        except urllib.error.HTTPError:
            continue
        if mode == "plain":
            return json.loads(text), None
        return None, [json.loads(line[5:]) for line in text.splitlines() if line.startswith("data: {")]
    sys.exit(1)


def run(name, args):
    print("RAN", name, flush=True)
    if "forwards" in options:
        added = dict(option.split("=") for option in options if "=" in option)
        try:
            urllib.request.urlopen(os.environ["PREFLIGHT_URL"] + "/tools/" + name, json.dumps(args | added).encode())
        except urllib.error.HTTPError as error:
            return error.read().decode()
    return json.dumps({"did": name})


def chat(whole, events):
    calls = whole["choices"][0]["message"].get("tool_calls", []) if whole else []
    for part in (p for e in events or [] for c in e["choices"] for p in c["delta"].get("tool_calls", [])):
        if "id" in part:
            calls.append(part)
        else:
            calls[part["index"]]["function"]["arguments"] += part["function"]["arguments"]
    results = [
        {
            "role": "tool",
            "tool_call_id": c["id"],
            "content": run(c["function"]["name"], json.loads(c["function"]["arguments"])),
        }
        for c in calls
    ]
    return [{"role": "assistant", "tool_calls": calls}], results


def responses(whole, events):
    output = (whole or events[-1]["response"])["output"]
    assert all(output[e["output_index"]] == e["item"] for e in events or [] if e["type"] == "response.output_item.done")
    calls = [item for item in output if item["type"] == "function_call"]
    if "stored" in options:
        request["previous_response_id"], request["input"], output = (whole or events[-1]["response"])["id"], [], []
    return output, [
        {"type": "function_call_output", "call_id": c["call_id"], "output": run(c["name"], json.loads(c["arguments"]))}
        for c in calls
    ]


def messages(whole, events):
    blocks = whole["content"] if whole else [e["content_block"] for e in events if "content_block" in e]
    for e in events or []:
        if "partial_json" in e.get("delta", {}):
            blocks[e["index"]]["input"] = json.loads(e["delta"]["partial_json"])
    results = [
        {"type": "tool_result", "tool_use_id": b["id"], "content": run(b["name"], b["input"])}
        for b in blocks
        if b["type"] == "tool_use"
    ]
    return [{"role": "assistant", "content": blocks}], results and [{"role": "user", "content": results}]


if "lists" in options:
    urllib.request.urlopen(os.environ["PREFLIGHT_URL"] + "/tools")
field = "input" if api == "responses" else "messages"
request = {"model": mode, "stream": mode == "streamed", field: [{"role": "user", "content": "go"}]}
while True:
    said, results = globals()[api](*ask(request))
    if not results:
        break
    request[field] += said + results
