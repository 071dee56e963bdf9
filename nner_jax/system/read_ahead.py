"""Work that is done ahead of its use, in bounded memory."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def read_ahead(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], most: int
) -> Iterator[Result]:
    """The result of `work` on each item, in order, with at most `most` under way."""
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) == most:
            yield pending.popleft().result()
    for future in pending:
        yield future.result()


def worker_processes(count: int) -> Executor:
    """A pool of processes. Each imports the main module, so only our own program may start them."""
    return ProcessPoolExecutor(
        max_workers=count,
        mp_context=multiprocessing.get_context("spawn"),
        initializer=signal.signal,  # Ctrl-C is for the main process alone.
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
