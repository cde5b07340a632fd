"""Usage: compare.py DIR. Checks the recorded run against the server's counters, and the replay against that run."""

import json
import sys
from pathlib import Path


def main(folder: Path) -> None:
    live, replay = (json.loads((folder / run / "trials.jsonl").read_text()) for run in ("record", "replay"))
    metrics = dict(
        line.split() for line in (folder / "metrics").read_text().splitlines() if line.startswith("llamacpp:")
    )
    usage = live["usage"]
    pairs = {
        "input tokens, proxy and server": (usage["input_tokens"], int(metrics["llamacpp:prompt_tokens_total"])),
        "output tokens, proxy and server": (usage["output_tokens"], int(metrics["llamacpp:tokens_predicted_total"])),
        "verdict, live and replayed": (live["verdict"], replay["verdict"]),
        "tokens, live and replayed": (usage["tokens"], replay["usage"]["tokens"]),
        "cost, live and replayed": (usage["cost"], replay["usage"]["cost"]),
        "stdout, live and replayed": (live["processes"][0]["stdout"], replay["processes"][0]["stdout"]),
    }
    for what, (one, other) in pairs.items():
        print(f"{what}: both {one}" if one == other else f"{what} DIFFER: {one} and {other}")
    sys.exit(any(one != other for one, other in pairs.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
