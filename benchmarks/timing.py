"""Times contenders in turn, so that a machine's changing mood treats them alike."""

import gc
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from operator import truediv
from typing import Any

Work = Callable[[], int]  # Does a fixed job, and returns how many words that was.


def words_per_second(work: Work) -> float:
    gc.collect()  # One contender should not pay for another's garbage.
    time.sleep(0.25)  # Lets the last contender's threads stop spinning.
    started = time.perf_counter()
    return work() / (time.perf_counter() - started)


def best_of(make: Callable[[int], Work], batch_sizes: Iterable[int]) -> tuple[Work, int]:
    """The peer's work at its fastest batch size, and that size."""
    works = {size: make(size) for size in batch_sizes}
    speeds = {size: max(words_per_second(work) for _ in range(2)) for size, work in works.items()}
    best = max(speeds, key=speeds.__getitem__)
    return works[best], best


def alternate(contenders: Mapping[str, Work], rounds: int) -> dict[str, Any]:
    """Words per second of each, warm, and ratios to the last by round; "ratio" is the first's."""
    for work in contenders.values():
        work()
    speeds = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            speeds[name].append(words_per_second(work))
    results = {name: spread(values) for name, values in speeds.items()}
    *others, peer = contenders
    for name in others:
        key = "ratio" if name == others[0] else f"ratio_{name}"
        results[key] = spread(map(truediv, speeds[name], speeds[peer]))
    return results


def spread(values: Iterable[float]) -> dict[str, float]:
    ordered = sorted(values)
    summary = {"median": statistics.median(ordered), "min": ordered[0], "max": ordered[-1]}
    return {name: round(value, 2) for name, value in summary.items()}
