"""Work that is done ahead of its use, in bounded memory."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from typing import Any


def read_ahead(pool: Executor, work: Callable, items: Iterable, most: int) -> Iterator[Any]:
    pending: deque[Future] = deque()
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) == most:
            yield pending.popleft().result()
    yield from (future.result() for future in pending)


def worker_processes(count: int) -> Executor:
    """Each imports the main module, so only a program of our own may start them."""
    context, deaf = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_IGN)
    return ProcessPoolExecutor(count, context, signal.signal, deaf)
