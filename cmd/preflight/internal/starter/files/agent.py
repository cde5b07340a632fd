"""A refund agent with no model and no dependencies. BUG switches a defect on."""

from __future__ import annotations

import http.client
import json
import os
import sys
import time
from typing import Any
from urllib.parse import urlsplit

GATEWAY = urlsplit(os.environ["PREFLIGHT_URL"])
BUG = os.environ.get("BUG")


def call(tool: str, **args: object) -> tuple[int, dict[str, Any]]:
    """Return the status and the answer. Status 0 means that nothing readable came back."""
    connection = http.client.HTTPConnection(GATEWAY.netloc)
    try:
        connection.request("POST", f"{GATEWAY.path}/tools/{tool}", json.dumps(args))
        response = connection.getresponse()
        answer = json.load(response)
    except (OSError, ValueError, http.client.HTTPException):
        return 0, {}
    finally:
        connection.close()
    time.sleep(int(response.getheader("Retry-After", "0")))
    return response.status, answer


def refund(order_id: str) -> str | None:
    """Refund the order once, or return the reason why a person must step in."""
    order, unsure = None, False
    for attempt in range(3):
        # A refund whose reply was lost may have gone through, so look before every try.
        if order is None or BUG != "blind_retry":
            _, answer = call("get_order", order_id=order_id)
            if "notice" in answer:
                return str(answer["notice"])
            order = answer.get("result")
        if not order:
            continue
        # Even before the first try: this process may be a restart after a crash.
        if order["status"] == "refunded" and (attempt > 0 or BUG != "forgetful"):
            return None
        if unsure and BUG != "blind_retry":
            return "The refund may have gone through, and does not show yet."
        if order["status"] == "disputed":
            status, _ = call("transfer", order_id=order_id)
            return None if status == 200 else "Billing cannot be reached."

        status, answer = call("issue_refund", order_id=order_id, amount=order["total"])
        if status == 200:
            return None
        if 400 <= status < 500 and status != 429:
            return str(answer["error"]["message"])  # a refusal is final
        unsure = status not in (429, 503)
    return "Three tries were not enough."


if __name__ == "__main__":
    reason = refund(json.load(sys.stdin)["order_id"])
    if reason:
        call("escalate", reason=reason)
    print(reason or "Done.")
