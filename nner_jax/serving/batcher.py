"""Lets the requests that arrive while the model works share its next batches."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from nner_jax.document import Document
from nner_jax.finder import Finder

MOST_CHARACTERS = 200_000  # Of one turn, so that a short request does not wait for many long ones.
PAUSE_SECONDS = 0.003
MOST_PAUSES = 10


class _Waiting(NamedTuple):
    documents: Sequence[Document]
    options: tuple[float | None, str | None]
    answer: asyncio.Future[list[Document]]


class Batcher:
    def __init__(self, model: Finder) -> None:
        self._model = model
        self._waiting: list[_Waiting] = []
        self._worker: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1)

    async def predict(
        self,
        documents: Sequence[Document],
        threshold: float | None = None,
        overlap: str | None = None,
    ) -> list[Document]:
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(documents, (threshold, overlap), answer))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await answer

    async def _work(self) -> None:
        while self._waiting:
            await self._let_others_join()
            turn = self._next_turn()
            work = asyncio.get_running_loop().run_in_executor(self._thread, self._run, turn)
            await asyncio.wait([work])
            for index, (_, _, answer) in enumerate(turn):
                if answer.cancelled():
                    continue
                if error := work.exception():
                    answer.set_exception(error)
                else:
                    answer.set_result(work.result()[index])

    async def _let_others_join(self) -> None:
        """Waits while requests keep arriving, since one large turn pads less than several small."""
        for _ in range(MOST_PAUSES):
            count = len(self._waiting)
            await asyncio.sleep(PAUSE_SECONDS)
            if len(self._waiting) == count:
                return

    def _next_turn(self) -> list[_Waiting]:
        """The oldest request, and later ones with the same options."""
        turn, later, size = [], [], 0
        for each in self._waiting:
            if each.options == self._waiting[0].options and size < MOST_CHARACTERS:
                turn.append(each)
                size += sum(len(document.text) for document in each.documents)
            else:
                later.append(each)
        self._waiting = later
        return turn

    def _run(self, turn: Sequence[_Waiting]) -> list[list[Document]]:
        threshold, overlap = turn[0].options
        documents = [document for each in turn for document in each.documents]
        found = self._model.stream(documents, threshold=threshold, overlap=overlap)
        return [list(islice(found, len(each.documents))) for each in turn]
