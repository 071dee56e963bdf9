"""Shares the model among requests. Those of a size take turns, and never wait for larger ones."""

import asyncio
import math
from bisect import bisect_left
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from nner_jax.core.document import Document
from nner_jax.inference.predictor import BEFORE_BATCH
from nner_jax.pipeline import Options, Pipeline


class LaneLimits(NamedTuple):
    """In characters."""

    largest_request: float
    most_waiting: int


LANES = (
    LaneLimits(largest_request=10_000, most_waiting=2_000_000),
    LaneLimits(largest_request=200_000, most_waiting=4_000_000),
    LaneLimits(largest_request=math.inf, most_waiting=8_000_000),
)
TURN_CHARACTERS = 50_000  # No further request joins a turn of so many.
PAUSE_SECONDS = 0.004  # For the clients of the last turn to ask again.
MOST_WAITING = 448  # Requests. Fewer than the connections, so that there is room to refuse.


class BusyError(Exception):
    """Too much is waiting."""


class _Waiting(NamedTuple):
    documents: Sequence[Document]
    size: int
    options: Options
    answer: asyncio.Future[list[Document]]


class Batcher:
    """Gives each request to the lane for its size."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._lanes = [_Lane(pipeline) for _ in LANES]

    def waiting(self) -> int:
        return sum(len(lane.waiting) for lane in self._lanes)

    async def predict(self, documents: Sequence[Document], options: Options) -> list[Document]:
        """If it is cancelled, its work ends before the next batch."""
        size = sum(len(document.text) + 1 for document in documents)
        index = bisect_left(LANES, size, key=attrgetter("largest_request"))
        lane = self._lanes[index]
        with_this = size + sum(request.size for request in lane.waiting)
        is_full = lane.waiting and with_this > LANES[index].most_waiting
        if is_full or self.waiting() >= MOST_WAITING:
            raise BusyError
        answer = asyncio.get_running_loop().create_future()
        return await lane.take(_Waiting(documents, size, options, answer))


class _Lane:
    """A thread, whose batches alternate with those of the other lanes."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.waiting: list[_Waiting] = []
        self._pipeline = pipeline
        self._worker: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1)
        self._clients = 0  # Requests that were in the lane when its last turn ended.

    async def take(self, request: _Waiting) -> list[Document]:
        self.waiting.append(request)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            return await request.answer
        except asyncio.CancelledError:
            self.waiting = [other for other in self.waiting if other is not request]
            raise

    async def _work(self) -> None:
        while self.waiting:
            # A turn for the first client to return would cost nearly as much as one for all.
            is_small = sum(request.size for request in self.waiting) < TURN_CHARACTERS
            if is_small and len(self.waiting) < self._clients:
                await asyncio.sleep(PAUSE_SECONDS)
            if self.waiting:  # They may have left during the pause.
                await self._answer(self._next_turn())

    async def _answer(self, turn: Sequence[_Waiting]) -> None:
        work = asyncio.get_running_loop().run_in_executor(self._thread, self._run, turn)
        await asyncio.wait([work])
        self._clients = len(turn) + len(self.waiting)
        error = work.exception()
        for index, request in enumerate(turn):
            if request.answer.cancelled():
                continue
            if error:
                request.answer.set_exception(error)
            else:
                request.answer.set_result(work.result()[index])

    def _next_turn(self) -> list[_Waiting]:
        """The oldest request, and later ones with the same options."""
        options = self.waiting[0].options
        turn = []
        later = []
        size = 0
        for request in self.waiting:
            if size < TURN_CHARACTERS and request.options == options:
                turn.append(request)
                size += request.size
            else:
                later.append(request)
        self.waiting = later
        return turn

    def _run(self, turn: Sequence[_Waiting]) -> list[list[Document]]:
        def unless_abandoned() -> None:
            if all(request.answer.cancelled() for request in turn):
                raise ConnectionAbortedError

        BEFORE_BATCH.set(unless_abandoned)
        documents = [document for request in turn for document in request.documents]
        found = self._pipeline.stream(documents, turn[0].options)
        return [list(islice(found, len(request.documents))) for request in turn]
