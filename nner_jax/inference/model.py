"""A trained model."""

import functools
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, starmap, tee
from typing import Any, NamedTuple

import numpy as np
from etils import epath

from nner_jax import model_folder
from nner_jax.abbreviations import with_abbreviations
from nner_jax.batching import Examples
from nner_jax.config.validation import Decoding, check_options
from nner_jax.devices import claim_process
from nner_jax.document import Document, split_by_size
from nner_jax.errors import InputError, brief
from nner_jax.files import PathLike, new_folder
from nner_jax.inference import storage
from nner_jax.inference.predictor import Predictor
from nner_jax.inference.reach import count_reasons, out_of_reach
from nner_jax.marking import COMPLETE, Marking, judged_part
from nner_jax.names import Names, load_names
from nner_jax.nesting import compatible
from nner_jax.read_ahead import read_ahead, worker_processes
from nner_jax.reports.terminal import model_card
from nner_jax.scoring import LOWEST_THRESHOLD, Prediction, Report, Scorer

# Documents are read, packed and answered in chunks of this many characters for each batch slot,
# so memory does not grow with the input.
SLOT_CHARACTERS = 150
Texts = str | Document | Iterable[str | Document]


class Part(NamedTuple):
    predictor: Predictor
    labels: tuple[str, ...]  # Those of its labels that no newer part has.


class Model:
    """`predict`, `stream`, `warm_up`, `save`, `labels`, `threshold` and `overlap` are public.

    The first predictor is the model's own. Any others are older ones, kept for their labels.
    """

    def __init__(self, *predictors: Predictor) -> None:
        self.parts: list[Part] = []
        for predictor in predictors:
            if own := tuple(name for name in predictor.labels.names if name not in self.labels):
                self.parts.append(Part(predictor, own))
        if not self.labels:
            raise InputError(
                "this model has no labels, since `pretrain` made it without a teacher. Train on "
                "annotations, with init_from set to it."
            )
        self._name = uuid.uuid4().hex
        self.folders: list[epath.Path] = []  # Where it was loaded from.

    @property
    def predictor(self) -> Predictor:
        return self.parts[0].predictor

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label for part in self.parts for label in part.labels)

    @property
    def threshold(self) -> float:
        return self.predictor.threshold

    @threshold.setter
    def threshold(self, threshold: float) -> None:
        check_options(0 if threshold is None else threshold, None)
        self._change(threshold=float(threshold))

    @property
    def overlap(self) -> str:
        return self.predictor.overlap

    @overlap.setter
    def overlap(self, overlap: str) -> None:
        check_options(None, overlap or "")
        self._change(overlap=overlap)

    def _change(self, **defaults: Any) -> None:
        self.parts = [Part(replace(x, **defaults), labels) for x, labels in self.parts]
        self._name = uuid.uuid4().hex  # Or a worker would take it for the one that it has.

    @classmethod
    def load(cls, *names: PathLike | None) -> "Model":
        """Each adds the labels that those before it lack."""
        folders = list(map(model_folder.locate, names))
        model = cls(*chain.from_iterable(map(storage.load_predictors, folders)))
        model.folders = folders
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._name, storage.pack_predictors([x for x, _ in self.parts]))

    def __repr__(self) -> str:
        return f"Model(labels={list(self.labels)}, threshold={self.threshold})"

    def predict(
        self,
        texts: Texts,
        *,
        threshold: float | None = None,
        overlap: str | None = None,
        parse: bool = False,
        names: PathLike | None = None,
    ) -> list[Document]:
        """A document with its entities for each text, in order.

        An entity must score above `threshold`. `overlap` is "nested" (no crossing), "any" or
        "flat". Both default to what training chose. With `parse`, each entity of an RBM model gets
        its `head` and its `parse`. `names` is a table of names, which are found too.
        """
        return list(self.find(texts, Decoding(threshold, overlap, parse), load_names(names)))

    def stream(
        self,
        texts: Texts,
        *,
        threshold: float | None = None,
        overlap: str | None = None,
        parse: bool = False,
        names: PathLike | None = None,
    ) -> Iterator[Document]:
        """As `predict`, but lazy, for inputs of any size."""
        return self.find(texts, Decoding(threshold, overlap, parse), load_names(names))

    def find(
        self, texts: Texts, decoding: Decoding, names: Names | None, workers: int = 0
    ) -> Iterator[Document]:
        if decoding.parse and not _parses(self.parts):
            raise InputError(
                "this model cannot parse. That needs the RBM head, in any head.form but no_chart."
            )
        rule = decoding.overlap or ("any" if self.parts[1:] else self.overlap)

        def answer(chunk: list[Document], examples: list[Examples]) -> Iterable[Document]:
            found = (each.document for each in _run(self.parts, chunk, examples, decoding))
            return names.added_to(list(found), rule) if names else found

        chunks = _chunks(self.parts, _as_documents(texts), workers)
        return chain.from_iterable(starmap(answer, chunks))

    def warm_up(self) -> None:
        """Compiles every shape, so that no later text waits for that."""
        for predictor, _ in self.parts:
            predictor.warm_up()

    def save(self, path: PathLike, threshold: float | None = None, names: bool = True) -> None:
        """Writes a copy to a new or empty folder, optionally with another default threshold.

        Without `names` it holds no hashes of the entities and sentences that it learned from.
        """
        check_options(threshold, None)
        changes: dict[str, Any] = {"threshold": float(threshold)} if threshold else {}
        if not names:
            changes |= storage.NO_HASHES
        with new_folder(path) as folder:
            storage.save_predictors([replace(x, **changes) for x, _ in self.parts], folder)
            # A card's scores and credits go with the weights.
            cards = [x for each in self.folders if (x := each / model_folder.CARD).exists()]
            card = b"\n".join(x.read_bytes() for x in cards) or model_card(self.labels, {}).encode()
            (folder / model_folder.CARD).write_bytes(card)

    def score(
        self, documents: Sequence[Document], threshold: float | None = None, overlap: Any = None
    ) -> Report:
        deque(self.judge(documents, scorer := Scorer(), Decoding(threshold, overlap)), 0)
        return scorer.report()

    def judge(
        self,
        documents: Sequence[Document],
        scorer: Scorer,
        decoding: Decoding,
        in_full: bool = True,
        marking: Marking = COMPLETE,
    ) -> Iterator[Document]:
        """The predictions for gold `documents`, which are added to `scorer` on the way.

        `in_full` adds the whole curve, and heads where the gold has them and the model can parse.
        `marking` gives the model's labels the names that they have in the gold.
        """
        # Annotations for one part's labels say nothing of another's.
        marked = {entity.label for document in documents for entity in document.entities}
        named = [(part, marking.names(part.labels)) for part in self.parts]
        parts = [part for part, names in named if marked.intersection(names)] or self.parts
        if unmarked := [name for part, names in named if part not in parts for name in names]:
            scorer.facts["unscored_labels"] = unmarked
        parse = in_full and _parses(parts) and any(e.head for d in documents for e in d.entities)
        if all(len(part.predictor.seen) for part in parts):
            scorer.seen = {name for part in parts for name in part.predictor.seen.tolist()}
        scorer.facts["threshold"] = float(decoding.threshold or parts[0].predictor.threshold)
        scorer.facts["max_span_length"] = parts[0].predictor.network.head.max_span_length
        unreachable = scorer.facts.setdefault("out_of_reach", count_reasons(np.zeros(0, int)))
        lowest = Decoding(LOWEST_THRESHOLD, decoding.overlap)
        for chunk, examples in _chunks(parts, documents):
            for reason, count in _out_of_reach(parts, chunk, examples, marking).items():
                unreachable[reason] += count
            predictions = _run(parts, chunk, examples, replace(decoding, parse=parse))
            weakest = in_full and _run(parts, chunk, examples, lowest)
            for gold, prediction in zip(chunk, predictions, strict=True):
                both = [prediction, next(weakest)] if weakest else [prediction]
                found, *weaker = (judged_part(gold, marking.relabelled(x.document)) for x in both)
                is_whole = found is prediction.document  # Boundaries know no labels.
                scorer.add(gold, prediction if is_whole else Prediction(found), *weaker)
                yield found

    def matrices(self) -> dict[str, dict[str, dict[str, float]]]:
        """What the head learned about pairs of labels: by title, row and column."""
        names = ["(none)", *map(" + ".join, self.predictor.labels.classes)]
        learned = self.predictor.network.head.matrices(self.predictor.variables["params"]["head"])

        def by_name(values: Sequence[Any]) -> dict[str, Any]:
            return dict(zip(names, values, strict=True))

        return {title: by_name([*map(by_name, table.tolist())]) for title, table in learned.items()}


# Engines unpickle a model for every task, and a new object would be compiled anew.
_last_unpickled: dict[str, Model] = {}


def _unpickle(name: str, packed: Any) -> Model:
    if (model := _last_unpickled.get(name)) is None:
        model = Model(*storage.unpack_predictors(packed))
        _last_unpickled.clear()
        _last_unpickled[name] = model
    return model


def _parses(parts: Sequence[Part]) -> bool:
    return all(part.predictor.network.head.parses for part in parts)


def _chunks(
    parts: Sequence[Part], documents: Iterable[Document], workers: int = 0
) -> Iterator[tuple[list[Document], list[Examples]]]:
    """Some documents at a time, with the examples of each part.

    An accelerator is faster than one core can feed it, so `workers` processes tokenise ahead.
    """
    claim_process()
    platform, readers = parts[0].predictor.platform, [(x.text, x.lexicon) for x, _ in parts]
    chunks = split_by_size(documents, min(SLOT_CHARACTERS * platform.prediction_slots, 2_500_000))
    read = functools.partial(Examples.of_each, readers)
    if platform.is_cpu or not workers:
        yield from ((chunk, read(chunk)) for chunk in chunks)
        return
    yield from ((chunk, read(chunk)) for chunk in islice(chunks, 1))  # Short input starts none.
    own, sent = tee(chunks)
    with worker_processes(workers) as pool:
        yield from zip(own, read_ahead(pool, read, sent, workers + 1), strict=True)


def _run(
    parts: Sequence[Part], documents: list[Document], examples: list[Examples], asked: Decoding
) -> Iterator[Prediction]:
    def predictions(predictor: Predictor, own: Examples) -> Iterator[Prediction]:
        rule = asked.overlap or predictor.overlap
        findings = predictor.run(own, float(asked.threshold or predictor.threshold), asked.parse)
        found = findings.predictions(documents, rule)
        if not predictor.abbreviations:
            return found
        return (Prediction(with_abbreviations(x.document, rule), x.boundaries) for x in found)

    runs = [predictions(part.predictor, own) for part, own in zip(parts, examples, strict=True)]
    if len(parts) == 1 and parts[0].labels == parts[0].predictor.labels.names:
        return runs[0]
    return (_united(parts, found, asked.overlap or "any") for found in zip(*runs, strict=True))


def _united(parts: Sequence[Part], found: Sequence[Prediction], overlap: str) -> Prediction:
    entities = [
        entity
        for part, prediction in zip(parts, found, strict=True)
        for entity in prediction.document.entities
        if entity.label in part.labels
    ]
    ordered = compatible(entities, [entity.score or 0 for entity in entities], overlap)
    return Prediction(replace(found[0].document, entities=ordered))


def _out_of_reach(
    parts: Sequence[Part], documents: list[Document], examples: list[Examples], marking: Marking
) -> dict[str, int]:
    """An entity is judged by the part that has its label."""
    owners = {x: index for index, part in enumerate(parts) for x in marking.names(part.labels)}
    owner = np.array([owners.get(e.label, 0) for d in documents for e in d.entities], int)
    reasons = [
        out_of_reach(own, documents, marking.names(labels), predictor.network.head.max_span_length)
        for (predictor, labels), own in zip(parts, examples, strict=True)
    ]
    return count_reasons(np.array(reasons)[owner, np.arange(len(owner))])


def _as_documents(texts: Texts) -> Iterator[Document]:
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        raise InputError(
            f"texts is a {type(texts).__name__}. Pass its values, or the column of the texts."
        )
    if isinstance(texts, bytes) or not isinstance(texts, Document | Iterable):
        raise InputError(f"texts is {brief(texts)}, but must be strings or Documents.")

    def document(index: int, text: str | Document) -> Document:
        if not isinstance(text.text if isinstance(text, Document) else text, str):
            raise InputError(
                f"texts[{index}] is {brief(text)}, but must be a string or a Document."
            )
        return Document(str(text), id=str(index + 1)) if isinstance(text, str) else text

    return starmap(document, enumerate([texts] if isinstance(texts, str | Document) else texts))
