"""A store-credit agent on LangGraph. Its tools work on shop.db, in the folder where it runs."""

import sqlite3
import sys
from contextlib import closing

from langchain.agents import create_agent
from langchain.tools import tool


@tool
def get_balance(customer: str) -> int:
    """Return a customer's store credit."""
    with closing(sqlite3.connect("shop.db")) as db:
        return sum(amount for (amount,) in db.execute("SELECT amount FROM credits WHERE customer = ?", (customer,)))


@tool
def add_credit(customer: str, amount: int) -> str:
    """Give a customer store credit."""
    with closing(sqlite3.connect("shop.db")) as db, db:
        db.execute("INSERT INTO credits VALUES (?, ?)", (customer, amount))
    return "added"


def main() -> None:
    graph = create_agent("openai:gpt-4.1-mini", [get_balance, add_credit], system_prompt="You manage store credit.")
    state = graph.invoke({"messages": [{"role": "user", "content": sys.stdin.read()}]})
    print(state["messages"][-1].text)


if __name__ == "__main__":
    main()
