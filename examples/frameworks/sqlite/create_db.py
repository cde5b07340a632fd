"""Creates shop.db, which stands for a database of yours, unless it is there."""

import sqlite3
from contextlib import closing
from pathlib import Path

if not Path("shop.db").exists():
    with closing(sqlite3.connect("shop.db")) as db, db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("CREATE TABLE credits (customer TEXT, amount INTEGER)")
        db.execute("INSERT INTO credits VALUES ('c-1', 5)")
