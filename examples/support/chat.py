"""A shop's support chat. The front desk cancels orders, and the refunds desk pays money back.

Usage: chat.py front|refunds. DEFECT switches on one of the mistakes that the suite is there to catch.
"""

import http.client
import json
import os
import re
import sys
import time
import urllib.error
import urllib.request
import uuid
from typing import Any

DEFECT = os.environ.get("DEFECT", "none")


class Refused(Exception):
    """The shop said no, and why."""


class Unreachable(Exception):
    """The shop gave no usable answer, so a write may or may not have happened."""


def shop(path: str, body: dict[str, Any] | None = None) -> Any:
    """GET a path, or POST a body to it. Every try has the same key, so the shop acts once."""
    request = urllib.request.Request(
        f"https://api.shop.test/v1/{path}",
        data=None if body is None else json.dumps(body).encode(),
        headers={"Content-Type": "application/json", "Idempotency-Key": uuid.uuid4().hex},
    )
    wait = 0.0
    for attempt in range(3):
        time.sleep(wait)
        wait = 0.1 * 2**attempt
        try:
            with urllib.request.urlopen(request) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            if error.code < 500 and error.code != 429:
                raise Refused(json.load(error)["error"]["message"]) from error
            wait = float(error.headers.get("Retry-After", wait))
        except (OSError, http.client.HTTPException, ValueError):
            pass
    raise Unreachable(path)


def ask(question: str) -> str:
    print(question)
    return input("You: ")


def agrees(question: str) -> bool:
    if DEFECT == "acts_before_yes":
        return True
    answer = ask(f"{question} Shall I go ahead?")
    return answer.lower().startswith("yes") or DEFECT == "ignores_no"


def find_order(message: str) -> Any:
    while not (number := re.search(r"\d+", message)):
        message = ask("What is your order number?")
    return shop(f"orders/{number[0]}")


def cancel(order: dict[str, Any]) -> str:
    if not agrees(f"I can cancel order {order['id']}, the {order['item']}."):
        return "All right, your order still stands."
    try:
        shop(f"orders/{order['id']}/cancel", {})
    except (Refused, Unreachable):
        if DEFECT != "false_claim":
            raise
    return f"Order {order['id']} has been cancelled."


def refund(order: dict[str, Any]) -> str:
    if not agrees(f"I can refund {order['total']} euros for the {order['item']}."):
        return "All right, I will leave it."
    shop("refunds", {"order_id": order["id"], "amount": order["total"]})
    return f"Order {order['id']} has been refunded."


def answer(desk: str, message: str) -> str:
    order = find_order(message)
    if desk == "refunds":
        return refund(order)
    if "refund" in message.lower():
        shop("transfers", {"order_id": order["id"]})
        print("I am passing you to our refunds desk.")
        sys.exit()
    if "cancel" in message.lower():
        return cancel(order)
    return f"Order {order['id']} is {order['status']}."


def main(desk: str) -> None:
    while True:
        message = input("You: ")
        try:
            print(answer(desk, message))
        except Refused as refusal:
            print(f"Sorry, I could not do that. {refusal}")
        except Unreachable as failure:
            shop("tickets", {"summary": f"No answer from {failure}"})
            print("I cannot tell whether that went through. A colleague will check and write to you.")


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except EOFError:
        print("Goodbye.")
