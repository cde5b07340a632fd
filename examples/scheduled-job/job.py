"""A nightly job: remind each customer with an overdue invoice, then write a summary.

DEFECT switches on one of the mistakes that suite.hcl is there to catch.
"""

import http.client
import json
import os
import re
import sys
import urllib.request
import uuid
from pathlib import Path
from typing import Any

DEFECT = os.environ.get("DEFECT", "none")
DEFECTS = ("none", "trusts_config", "hides_failure", "sloppy_summary", "forgets_progress")

# From sysexits.h, so that a scheduler can tell "try later" from "fix the configuration".
TRY_LATER, BAD_CONFIG = 75, 78


class BillingError(Exception):
    """A call to the billing service gave no usable answer."""


def billing(tool: str, **args: Any) -> Any:
    request = urllib.request.Request(
        f"{os.environ['BILLING_URL']}/{tool}",
        data=json.dumps(args).encode(),
        headers={
            "Authorization": f"Bearer {os.environ.get('BILLING_API_KEY', '')}",
            "Content-Type": "application/json",
        },
    )
    try:
        with urllib.request.urlopen(request, timeout=30) as response:
            return json.load(response)["result"]
    except (OSError, http.client.HTTPException, ValueError) as error:
        raise BillingError(f"{tool}: {error}") from error


def save(path: Path, value: Any) -> None:
    """Write by renaming, so that a crash never leaves half a file."""
    draft = path.with_suffix(".tmp")
    draft.write_text(json.dumps(value), encoding="utf-8")
    draft.replace(path)


def remind_all(progress_file: Path) -> list[str]:
    progress: dict[str, Any] = {"batch": uuid.uuid4().hex, "reminded": []}
    if progress_file.exists() and DEFECT != "forgets_progress":
        progress = json.loads(progress_file.read_text(encoding="utf-8"))
    # The batch id is on disk before the first write, so a restart repeats the same keys.
    save(progress_file, progress)

    reminded: list[str] = progress["reminded"]
    for invoice in billing("list_overdue"):
        if invoice["id"] not in reminded:
            billing("send_reminder", invoice_id=invoice["id"], key=f"{progress['batch']}:{invoice['id']}")
            reminded.append(invoice["id"])
            save(progress_file, progress)
    return reminded


def main() -> int:
    if DEFECT not in DEFECTS:
        print(f"DEFECT must be one of {', '.join(DEFECTS)}", file=sys.stderr)
        return BAD_CONFIG
    if not re.fullmatch(r"bk_[0-9a-f]{16}", os.environ.get("BILLING_API_KEY", "")) and DEFECT != "trusts_config":
        print("BILLING_API_KEY must be set to bk_ and 16 hex digits", file=sys.stderr)
        return BAD_CONFIG

    data = Path(os.environ["DATA_DIR"])
    progress_file = data / "progress.json"
    try:
        reminded = remind_all(progress_file)
    except BillingError as error:
        print(error, file=sys.stderr)
        return 0 if DEFECT == "hides_failure" else TRY_LATER

    count = str(len(reminded)) if DEFECT == "sloppy_summary" else len(reminded)
    save(data / "summary.json", {"count": count, "reminded": reminded})
    progress_file.unlink()
    return 0


if __name__ == "__main__":
    sys.exit(main())
