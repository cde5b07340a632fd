"""Usage: check_credits.py AMOUNT...

Fails unless shop.db holds exactly these credits, in this order.
"""

import sqlite3
import sys
from contextlib import closing

with closing(sqlite3.connect("shop.db")) as db:
    found = [amount for (amount,) in db.execute("SELECT amount FROM credits ORDER BY rowid")]
if found != [int(amount) for amount in sys.argv[1:]]:
    sys.exit(f"shop.db has the credits {found}")
