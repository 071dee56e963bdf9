"""Scores a model or ready predictions, for the Python API and the command line alike."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from nner_jax.config.validation import Decoding
from nner_jax.corpora import read_source
from nner_jax.document import Document
from nner_jax.errors import InputError, brief
from nner_jax.files import PathLike
from nner_jax.formats import Reading
from nner_jax.marking import COMPLETE, Marking
from nner_jax.model_folder import is_hub_name, names_model
from nner_jax.notes import Notes
from nner_jax.progress import counted
from nner_jax.reports.pages import Matrix
from nner_jax.scoring import Report, Scorer, score_predictions
from nner_jax.scoring.pairing import compare, shared

if TYPE_CHECKING:
    from nner_jax.inference import Model

Documents = PathLike | Iterable[PathLike] | Iterable[Document]
System: TypeAlias = "Model | list[Document]"  # Or its predictions.


class Evaluation(NamedTuple):
    report: Report
    pairs: list[tuple[Document, Document]]  # Gold and predicted.
    matrices: Mapping[str, Matrix]  # What the model learned about pairs of labels, by title.


def evaluate(
    gold: Documents,
    model: "Model | PathLike | list[str] | None",
    predictions: Documents | None,
    baseline: "Model | Documents | None",
    decoding: Decoding,
    reading: Reading,
    marking: Marking = COMPLETE,
    shared_only: bool = False,
) -> Evaluation:
    if shared_only and (predictions is None or baseline is not None):
        raise InputError("--shared_only needs --predictions, and takes no --baseline.")
    if model is not None and predictions is not None:
        raise InputError("evaluate takes either a model or predictions, and not both.")
    if predictions is not None and decoding != Decoding():
        raise InputError("threshold and overlap apply to a model, not to ready predictions.")
    documents = read_all(gold, dataclasses.replace(reading, purpose="gold"), "gold")
    ours: System = _as_model(model) if predictions is None else []
    if predictions is not None:  # An annotator's export may also hold what a model suggested.
        ours = _ready(predictions, reading, "predictions", "gold" if shared_only else "predictions")
    facts = {}
    if shared_only and isinstance(ours, list):
        before, (documents, ours) = (len(documents), len(ours)), shared(documents, ours)
        if not documents:
            raise InputError("gold and predictions share no document: no two have the same text.")
        facts["left_out"] = {"gold": before[0] - len(ours), "predictions": before[1] - len(ours)}
    theirs = None if baseline is None else _baseline(baseline, reading)
    marking.check({x for each in (documents, ours, theirs or []) for x in _labels(each)}, "--")
    documents = list(map(marking.relabelled, documents))
    report, found = _scored(documents, ours, marking, decoding)
    if theirs is not None:
        _, others = _scored(documents, theirs, marking, Decoding())
        report["baseline"] = compare(documents, found, others)
    matrices = {} if isinstance(ours, list) else ours.matrices()
    return Evaluation(report | facts, list(zip(documents, found, strict=True)), matrices)


def _as_model(model: Any) -> "Model":
    from nner_jax.inference import Model

    if isinstance(model, Model):
        return model
    return Model.load(*model) if isinstance(model, list) else Model.load(model)


def _ready(predictions: Documents, reading: Reading, argument: str, purpose: Any) -> list[Document]:
    own = dataclasses.replace(reading, purpose=purpose, notes=Notes())
    return read_all(predictions, own, argument)


def _baseline(baseline: Any, reading: Reading) -> System:
    is_path = isinstance(baseline, str | os.PathLike)
    is_named = is_path and (names_model(baseline) or is_hub_name(baseline))
    if is_named or hasattr(baseline, "judge"):
        return _as_model(baseline)
    return _ready(baseline, reading, "baseline", "predictions")


def _labels(system: System) -> Iterable[str]:
    if isinstance(system, list):
        return (entity.label for document in system for entity in document.entities)
    return system.labels


def _scored(
    gold: list[Document], system: System, marking: Marking, decoding: Decoding
) -> tuple[Report, list[Document]]:
    if isinstance(system, list):
        return score_predictions(gold, list(map(marking.relabelled, system)))
    scorer = Scorer()
    judged = system.judge(gold, scorer, decoding, marking=marking)
    found = list(counted(judged, "documents", len(gold)))
    return scorer.report(), found


def read_all(source: Documents, reading: Reading, argument: str) -> list[Document]:
    """Documents as they are, or those of one or several paths. Oddities are logged as warnings."""
    is_several = isinstance(source, Iterable) and not isinstance(source, str | bytes | Mapping)
    given: list[Any] = list(source) if is_several else [source]  # type: ignore[arg-type]
    if all(isinstance(each, Document) for each in given):
        return given
    for each in given:
        if not isinstance(each, str | os.PathLike):
            raise InputError(
                f"{argument} holds {brief(each)}, but takes either paths or Documents."
            )
    documents = list(read_source(given, reading))
    name = ", ".join(map(str, given))
    reading.notes.warn(name)
    if reading.purpose == "gold" and not documents:
        raise InputError(f"{name}: it holds no documents.")
    return documents
