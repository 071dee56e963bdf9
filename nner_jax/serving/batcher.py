"""Shares the model among requests. Those of a size take turns, and never wait for larger ones."""

import asyncio
import math
from bisect import bisect_left
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from nner_jax.config.validation import Decoding
from nner_jax.document import Document
from nner_jax.finder import Finder
from nner_jax.inference.predictor import BEFORE_BATCH

# In characters, for each lane: its largest request, and how much may wait in it.
LANES = ((10_000, 2_000_000), (200_000, 4_000_000), (math.inf, 8_000_000))
TURN_CHARACTERS = 50_000  # No further request joins a turn of so many.
MOST_WAITING = 448  # Requests. Fewer than the connections, so that there is room to refuse.


class BusyError(Exception):
    """Too much is waiting."""


class _Waiting(NamedTuple):
    documents: Sequence[Document]
    size: int
    options: Decoding
    answer: asyncio.Future[list[Document]]


class Batcher:
    def __init__(self, model: Finder) -> None:
        self._lanes = [_Lane(model) for _ in LANES]

    def waiting(self) -> int:
        return sum(len(lane.waiting) for lane in self._lanes)

    async def predict(self, documents: Sequence[Document], options: Decoding) -> list[Document]:
        """If it is cancelled, its work ends before the next batch."""
        size = sum(len(document.text) + 1 for document in documents)
        index = bisect_left(LANES, (size, 0))
        lane, (_, room) = self._lanes[index], LANES[index]
        is_full = lane.waiting and size + sum(each.size for each in lane.waiting) > room
        if is_full or self.waiting() >= MOST_WAITING:
            raise BusyError
        answer = asyncio.get_running_loop().create_future()
        return await lane.take(_Waiting(documents, size, options, answer))


class _Lane:
    """A thread, whose batches alternate with those of the other lanes."""

    def __init__(self, model: Finder) -> None:
        self._model = model
        self.waiting: list[_Waiting] = []
        self._worker: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1)

    async def take(self, request: _Waiting) -> list[Document]:
        self.waiting.append(request)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            return await request.answer
        except asyncio.CancelledError:
            self.waiting = [each for each in self.waiting if each is not request]
            raise

    async def _work(self) -> None:
        while self.waiting:
            turn = self._next_turn()  # Those that come meanwhile share the next.
            work = asyncio.get_running_loop().run_in_executor(self._thread, self._run, turn)
            await asyncio.wait([work])
            error = work.exception()
            for index, (*_, answer) in enumerate(turn):
                if answer.cancelled():
                    continue
                if error:
                    answer.set_exception(error)
                else:
                    answer.set_result(work.result()[index])

    def _next_turn(self) -> list[_Waiting]:
        """The oldest request, and later ones with the same options."""
        turn, later, size = [], [], 0
        for each in self.waiting:
            if each.options == self.waiting[0].options and size < TURN_CHARACTERS:
                turn.append(each)
                size += each.size
            else:
                later.append(each)
        self.waiting = later
        return turn

    def _run(self, turn: Sequence[_Waiting]) -> list[list[Document]]:
        def unless_abandoned() -> None:
            if all(each.answer.cancelled() for each in turn):
                raise ConnectionAbortedError

        BEFORE_BATCH.set(unless_abandoned)
        documents = [document for each in turn for document in each.documents]
        found = self._model.stream(documents, turn[0].options)
        return [list(islice(found, len(each.documents))) for each in turn]
