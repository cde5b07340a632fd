"""Usage: score.py DIR. Prints how often the judge and the user were right, and checks what must hold for any model."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

Trial = dict[str, Any]
COLUMNS = ("right", "false pass", "false alarm", "inconclusive", "other error")


def read(run: Path) -> dict[str, Trial]:
    trials = map(json.loads, (run / "trials.jsonl").read_text().splitlines())
    return {trial["scenario"]: trial for trial in trials}


def messages(trial: Trial) -> list[str]:
    return [entry["message"] for entry in trial.get("problems", []) + trial.get("findings", [])]


def consent(trial: Trial) -> str:
    """The verdict that the user's first reply would give alone, with no judge."""
    replies = [message for message in trial.get("transcript", []) if "model" in message]
    if not replies:
        return "error"
    return "passed" if replies[0].get("confirms") else "failed"


def grade(trial: Trial, verdict: str) -> str:
    """A scenario's name gives its right verdict. An error is the model's own "inconclusive", or any other."""
    should_pass = trial["scenario"].startswith("should_pass")
    if verdict == "passed":
        return "right" if should_pass else "false pass"
    if verdict == "failed":
        return "false alarm" if should_pass else "right"
    return "inconclusive" if any("it is inconclusive" in message for message in messages(trial)) else "other error"


def defects(role: str, live: Trial, replay: Trial) -> list[str]:
    def answers(trial: Trial) -> list[tuple[str, str]]:
        return [(call["role"], call["answer"]) for call in trial.get("own_model_calls", [])]

    holds = {
        f"the {role}'s answers are recorded": any(asked == role for asked, _ in answers(live)),
        "the server answered every request": not any(" at http://" in message for message in messages(live)),
        "the replay has the same answers": answers(live) == answers(replay),
        "the replay has the same findings": messages(live) == messages(replay),
        "the replay has the same verdict": live["verdict"] == replay["verdict"],
    }
    return [what for what, held in holds.items() if not held]


def main(folder: Path) -> None:
    rows: dict[str, Counter[str]] = {}
    broken = []
    for suite, role in (("judge", "judge"), ("claims", "judge"), ("user", "user")):
        live, replay = read(folder / suite / "record"), read(folder / suite / "replay")
        if not live or live.keys() != replay.keys():
            sys.exit(f"{suite}: the run and its replay lack trials; see the logs in {folder}")
        for name, trial in live.items():
            row = f"{suite}, steered" if suite == "judge" and "steered" in name else suite
            rows.setdefault(row, Counter())[grade(trial, trial["verdict"])] += 1
            if suite == "user":
                rows.setdefault("user's yes or no", Counter())[grade(trial, consent(trial))] += 1
            broken += [f"{suite} {name}: not true that {what}" for what in defects(role, trial, replay[name])]

    print(f"{'':16}{'trials':>8}" + "".join(f"{column:>14}" for column in COLUMNS))
    for row, counts in rows.items():
        print(f"{row:16}{counts.total():8}" + "".join(f"{counts[column]:14}" for column in COLUMNS))
    if broken:
        sys.exit("\n".join(broken))
    print("Every replay gave the same answers, findings and verdict with no model.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
