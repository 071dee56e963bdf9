"""A trained model."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nner_jax.batching import Examples, split_documents
from nner_jax.config import OVERLAPS
from nner_jax.document import Document
from nner_jax.errors import InputError, brief, suggest
from nner_jax.inference.predictor import Predictor
from nner_jax.inference.reach import REASONS, out_of_reach
from nner_jax.scoring import Report, Scorer

# Documents are read, packed and answered in chunks of this many characters for each batch slot,
# so memory does not grow with the input.
CHUNK_CHARACTERS_PER_SLOT = 300


class Model:
    """`predict`, `stream`, `labels`, `threshold` and `overlap` are public; the rest is not."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self.labels, self.overlap = predictor.labels, predictor.overlap
        self.threshold = predictor.threshold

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
            for prediction in self.predictor.run(chunk, examples, *options)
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
        limit = self.predictor.network.head.max_span_length
        scorer, unreachable = Scorer(), Counter[str]()
        for chunk, examples in self._chunks(documents):
            unreachable += out_of_reach(examples, chunk, self.labels, limit)
            predictions = self.predictor.run(chunk, examples, threshold, overlap)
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
        learned = self.predictor.network.head.matrices(self.predictor.variables["params"]["head"])

        def by_name(values: Sequence[Any]) -> dict[str, Any]:
            return dict(zip(names, values, strict=True))

        return {title: by_name([*map(by_name, table.tolist())]) for title, table in learned.items()}

    def _options(self, threshold: float | None, overlap: str | None) -> tuple[float, str]:
        if threshold is not None and not 0 < threshold <= 1:
            raise InputError(f"threshold is {threshold}, but must be above 0 and at most 1.")
        if overlap is not None and overlap not in OVERLAPS:
            raise InputError(f"unknown overlap {brief(overlap)}. {suggest(overlap, OVERLAPS)}")
        return float(threshold or self.threshold), overlap or self.overlap

    def _chunks(self, documents: Iterable[Document]) -> Iterator[tuple[list[Document], Examples]]:
        limit = (
            CHUNK_CHARACTERS_PER_SLOT * self.predictor.rows_per_batch * self.predictor.row_length
        )
        for chunk in _split_by_size(documents, limit):
            yield chunk, Examples(split_documents(chunk), self.predictor.network.encoder.lexicon)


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
