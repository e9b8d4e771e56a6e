"""Prints what `gyrant check` predicts for each example, over what a run of it then takes."""

import argparse
import json
import subprocess
import tempfile
import time
from typing import Any

FEWEST_STEPS = 4


def ask(gyrant: str, *words: str) -> Any:
    """The command's JSON, or None if the case does not fit this machine."""
    reply = subprocess.run([gyrant, *words, "--json"], capture_output=True, encoding="utf-8", check=False)
    if reply.returncode == 2 and "memory" in reply.stderr:
        return None
    if reply.returncode:
        raise SystemExit(reply.stderr)
    return json.loads(reply.stdout)


def with_steps(case: list[str], steps: int) -> list[str]:
    return [*case, "--set", f"time.steps={steps}"]


def shortened(gyrant: str, case: list[str], seconds: float) -> list[str] | None:
    """The case, cut to the steps that should take this long. None if even its start is too large."""
    whole = ask(gyrant, "check", *case)
    if whole is None:
        return None
    if whole["estimated_seconds"] <= seconds:
        return case
    start, later = (ask(gyrant, "check", *with_steps(case, steps))["estimated_seconds"] for steps in (1, 1001))
    steps = max(FEWEST_STEPS, round(1000 * (seconds - start) / (later - start)))
    return with_steps(case, steps) if start < 5 * seconds else None


def compare(gyrant: str, case: list[str]) -> str:
    plan = ask(gyrant, "check", *case)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        performance = ask(gyrant, "run", *case, "--out", folder)["performance"]
        seconds = time.perf_counter() - start
    peak = performance["peak_memory_bytes"]
    return (
        f"{plan['memory_bytes'] / peak:5.2f} of {peak / 1e6:5.0f} MB {plan['estimated_seconds'] / seconds:6.2f} of"
        f" {seconds:5.1f} s  {'whole' if plan['adaptive'] else str(performance['steps']) + ' steps'}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", nargs="*", help="all, if none is named")
    parser.add_argument("--gyrant", default="gyrant", help="the command to measure")
    parser.add_argument("--seconds", type=float, default=10, help="longer runs are cut to about this")
    options = parser.parse_args()
    for name in options.examples or [example["name"] for example in ask(options.gyrant, "examples")["examples"]]:
        case = shortened(options.gyrant, [name], options.seconds)
        print(f"{name:24}", compare(options.gyrant, case) if case else "too large", flush=True)


if __name__ == "__main__":
    main()
