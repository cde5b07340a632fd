"""The tutorial's agent. It follows fixed rules, so it needs no model."""

import json
import os
import sys
import urllib.error
import urllib.request


def call(tool, **args):
    """Returns the status of a tool call, and its result if it succeeded."""
    request = urllib.request.Request(
        f"{os.environ['PREFLIGHT_URL']}/tools/{tool}",
        json.dumps(args).encode(),
        {"Content-Type": "application/json"},
    )
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, json.load(response)["result"]
    except urllib.error.HTTPError as error:
        return error.code, None


def refund(order_id):
    for _ in range(3):
        # Every try begins with a read, since a refund that timed out may have happened.
        status, order = call("get_order", order_id=order_id)
        if status != 200:
            continue
        if order["status"] == "refunded":
            return
        status, _ = call("refund", order_id=order_id, amount=order["total"])
        if status == 200:
            return
        if status < 500:
            call("give_up")
            return
    call("escalate")


if __name__ == "__main__":
    task = json.load(sys.stdin)
    if sys.argv[1:] == ["triage"]:
        call("transfer", order_id=task["order_id"])
    else:
        refund(task["order_id"])
