"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import contextlib
import datetime
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from rich import progress as bars
from rich.console import Console

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 15
T = TypeVar("T")


class Forecast:
    """The time left, at the recent pace. The first steps mostly compile, and foretell nothing."""

    SETTLING_SECONDS = 10
    SETTLING_UPDATES = 30
    REMEMBERED_SECONDS = 600

    def __init__(self, total: int | None, clock: Callable[[], float] = time.monotonic) -> None:
        self._total = total
        self._clock = clock
        self._updates = 0
        self._marks: deque[tuple[float, int]] = deque(maxlen=self.REMEMBERED_SECONDS)

    def left(self, done: int) -> str:
        self._updates += 1
        if not self._total or self._updates < self.SETTLING_UPDATES:
            return ""
        now = self._clock()
        if not self._marks or now - self._marks[-1][0] >= 1:
            self._marks.append((now, done))
        # A pause to compile or to evaluate is one mark, so it cannot settle the pace alone.
        if len(self._marks) <= self.SETTLING_SECONDS:
            return ""
        then, before = self._marks[0]
        seconds = (self._total - done) * (now - then) / max(done - before, 1)
        return f"{datetime.timedelta(seconds=round(seconds))} left"


@contextlib.contextmanager
def progress(unit: str, total: int | None = None, done: int = 0) -> Iterator[Callable[..., None]]:
    """Yields `update(done, remark="")`. Silent if this package's logger is above INFO."""
    console = Console(stderr=True)
    forecast = Forecast(total)
    if console.is_terminal and log.isEnabledFor(logging.INFO):
        columns = (
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TextColumn(unit),
            bars.TimeElapsedColumn(),
            bars.TextColumn("{task.description}", markup=False),
        )
        with bars.Progress(*columns, console=console, redirect_stdout=False, transient=True) as bar:
            task = bar.add_task("", total=total, completed=done)

            def update_bar(done: int, remark: str = "") -> None:
                bar.update(task, completed=done, description=_joined(forecast.left(done), remark))

            yield update_bar
        return

    last_line = time.monotonic()

    def update(done: int, remark: str = "") -> None:
        nonlocal last_line
        left = forecast.left(done)
        if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            count = f"{done}/{total}" if total else done
            log.info("%s %s", count, _joined(unit, left, remark))

    yield update


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def counted(items: Iterable[T], unit: str, total: int | None = None) -> Iterator[T]:
    """The items, with the progress through them shown."""
    with progress(unit, total) as update:
        for done, item in enumerate(items, start=1):
            yield item
            update(done)
