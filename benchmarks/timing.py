"""Timing rivals beside each other, and printing the result."""

import time
from collections.abc import Callable, Iterable, Sequence


def best_of(rivals: dict[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each rival's shortest wall time in seconds. They take turns, so a busy spell slows them alike."""
    best = dict.fromkeys(rivals, float("inf"))
    for _ in range(rounds):
        for name, run in rivals.items():
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
