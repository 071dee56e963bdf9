"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import contextlib
import datetime
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from rich import progress as bars
from rich.console import Console

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 15
T = TypeVar("T")


@contextlib.contextmanager
def progress(unit: str, total: int | None = None, done: int = 0) -> Iterator[Callable[..., None]]:
    """Yields `update(done, remark="")`. Silent if this package's logger is above INFO."""
    console = Console(stderr=True)
    if console.is_terminal and log.isEnabledFor(logging.INFO):
        columns = (
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TextColumn(unit),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("{task.description}", markup=False),
        )
        with bars.Progress(*columns, console=console, redirect_stdout=False, transient=True) as bar:
            task = bar.add_task("", total=total, completed=done)
            yield lambda done, remark="": bar.update(task, completed=done, description=remark)
        return

    first: tuple[float, int] | None = None  # From the first update, to leave out compilation.
    last_line = time.monotonic()

    def update(done: int, remark: str = "") -> None:
        nonlocal first, last_line
        now = time.monotonic()
        first = first or (now, done)
        if now - last_line >= SECONDS_BETWEEN_LINES and done > first[1]:
            last_line = now
            line = f"{done} {unit}"
            if total:
                left = (total - done) * (now - first[0]) / (done - first[1])
                line = f"{done}/{total} {unit}, {datetime.timedelta(seconds=round(left))} left"
            log.info("%s  %s", line, remark)

    yield update


def counted(items: Iterable[T], unit: str, total: int | None = None) -> Iterator[T]:
    with progress(unit, total) as update:
        for done, item in enumerate(items, start=1):
            yield item
            update(done)
