"""A trained model."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from nner_jax.batching import Batch, Examples, Rows, pack, split_documents
from nner_jax.config import OVERLAPS
from nner_jax.devices import place_batch
from nner_jax.document import Document
from nner_jax.errors import InputError, brief, suggest
from nner_jax.heads import ScoredSpans
from nner_jax.inference.findings import Findings
from nner_jax.inference.network import Network, Variables, predict_step
from nner_jax.inference.reach import REASONS, out_of_reach
from nner_jax.scoring import Prediction, Report, Scorer

# Documents are read, packed and answered in chunks of this many characters for each batch slot,
# so memory does not grow with the input.
CHUNK_CHARACTERS_PER_SLOT = 300
BATCHES_IN_FLIGHT = 4
STEPS_AT_ONCE = 2  # On a single device, where they fill each other's idle cores.
SMALL_BATCH_ROWS = 4  # A few sentences should not wait for a full batch of padding.


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`predict`, `stream`, `labels`, `threshold` and `overlap` are public; the rest is not."""

    network: Network
    variables: Variables
    labels: Sequence[str]
    overlap: str
    threshold: float
    row_length: int
    mesh: Mesh

    def __repr__(self) -> str:
        return f"Model(labels={list(self.labels)}, threshold={self.threshold})"

    def predict(
        self,
        texts: str | Document | Iterable[str | Document],
        *,
        threshold: float | None = None,
        overlap: str | None = None,
    ) -> list[Document]:
        """A document with its entities for each text, in order.

        An entity must score above `threshold`. `overlap` is "nested" (no crossing), "any" or
        "flat". Both default to what training chose.
        """
        return list(self.stream(texts, threshold=threshold, overlap=overlap))

    def stream(
        self,
        texts: str | Document | Iterable[str | Document],
        *,
        threshold: float | None = None,
        overlap: str | None = None,
    ) -> Iterator[Document]:
        """As `predict`, but lazy, for inputs of any size."""
        options = self._options(threshold, overlap)
        return (
            prediction.document
            for chunk, examples in self._chunks(_as_documents(texts))
            for prediction in self._run(chunk, examples, *options)
        )

    def score(
        self,
        documents: Iterable[Document],
        threshold: float | None = None,
        overlap: str | None = None,
        predicted: list[Document] | None = None,
    ) -> Report:
        """The report on gold `documents`. The predictions are appended to `predicted`, if given."""
        threshold, overlap = self._options(threshold, overlap)
        limit = self.network.head.max_span_length
        scorer, unreachable = Scorer(), Counter[str]()
        for chunk, examples in self._chunks(documents):
            unreachable += out_of_reach(examples, chunk, self.labels, limit)
            predictions = self._run(chunk, examples, threshold, overlap)
            for gold, prediction in zip(chunk, predictions, strict=True):
                scorer.add(gold, prediction)
                if predicted is not None:
                    predicted.append(prediction.document)
        return scorer.report() | {
            "threshold": threshold,
            "max_span_length": limit,
            "out_of_reach": {reason: unreachable[reason] for reason in REASONS},
        }

    def matrices(self) -> dict[str, dict[str, dict[str, float]]]:
        """What the head learned about pairs of labels: by title, row and column."""
        names = ["(none)", *self.labels]
        learned = self.network.head.matrices(self.variables["params"]["head"])

        def by_name(values: Sequence[Any]) -> dict[str, Any]:
            return dict(zip(names, values, strict=True))

        return {title: by_name([*map(by_name, table.tolist())]) for title, table in learned.items()}

    def _options(self, threshold: float | None, overlap: str | None) -> tuple[float, str]:
        if threshold is not None and not 0 < threshold <= 1:
            raise InputError(f"threshold is {threshold}, but must be above 0 and at most 1.")
        if overlap is not None and overlap not in OVERLAPS:
            raise InputError(f"unknown overlap {brief(overlap)}. {suggest(overlap, OVERLAPS)}")
        return float(threshold or self.threshold), overlap or self.overlap

    @property
    def rows_per_batch(self) -> int:
        return rows_per_batch(self.mesh, self.row_length)

    def _chunks(self, documents: Iterable[Document]) -> Iterator[tuple[list[Document], Examples]]:
        limit = CHUNK_CHARACTERS_PER_SLOT * self.rows_per_batch * self.row_length
        for chunk in _split_by_size(documents, limit):
            yield chunk, Examples(split_documents(chunk), self.network.encoder.lexicon)

    def _run(
        self, documents: Sequence[Document], examples: Examples, threshold: float, overlap: str
    ) -> Iterator[Prediction]:
        def predict(rows: Rows, batch: Batch) -> tuple[Rows, ScoredSpans]:
            spans = predict_step(
                self.network, self.mesh, self.variables, batch, np.float32(threshold)
            )
            return rows, jax.block_until_ready(spans)

        findings = Findings(examples, threshold)
        slots = examples.passages.slots
        few_rows = min(SMALL_BATCH_ROWS, self.rows_per_batch)
        is_small = slots.sum() <= few_rows * self.row_length
        plan = pack(slots, self.row_length, few_rows if is_small else self.rows_per_batch)
        # The host builds and reads batches while the device works on those in flight.
        in_flight: deque[Future[tuple[Rows, ScoredSpans]]] = deque()
        # The devices of a mesh must all take their steps in one order.
        with ThreadPoolExecutor(STEPS_AT_ONCE if self.mesh.size == 1 else 1) as pool:
            for planned in plan.batches():
                rows = planned.padded(self.mesh.size)
                in_flight.append(pool.submit(predict, rows, place_batch(examples, rows, self.mesh)))
                if len(in_flight) == BATCHES_IN_FLIGHT:
                    findings.add(*in_flight.popleft().result())
            for future in in_flight:
                findings.add(*future.result())
        return findings.predictions(documents, self.labels, overlap)


def rows_per_batch(mesh: Mesh, row_length: int) -> int:
    slots_per_device = 1536 if mesh.devices[0].platform == "cpu" else 8192
    return int(mesh.size) * max(1, slots_per_device // row_length)


def _as_documents(texts: str | Document | Iterable[str | Document]) -> Iterator[Document]:
    for index, text in enumerate([texts] if isinstance(texts, str | Document) else texts):
        if not isinstance(text, str | Document):
            raise InputError(
                f"texts[{index}] is {brief(text)}, but must be a string or a Document."
            )
        yield Document(text, id=str(index + 1)) if isinstance(text, str) else text


def _split_by_size(documents: Iterable[Document], limit: int) -> Iterator[list[Document]]:
    chunk, size = [], 0
    for document in documents:
        chunk.append(document)
        size += len(document.text) + 20  # Empty documents take memory too.
        if size >= limit:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
