"""Scores a model or ready predictions, for the Python API and the command line alike."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from nner_jax import model_folder
from nner_jax.corpora import read_source
from nner_jax.document import Document
from nner_jax.errors import InputError, brief
from nner_jax.files import PathLike
from nner_jax.formats import Reading
from nner_jax.notes import Notes
from nner_jax.progress import counted
from nner_jax.reports.pages import Matrix
from nner_jax.scoring import Report, Scorer, score_predictions
from nner_jax.scoring.comparison import compare

if TYPE_CHECKING:
    from nner_jax.inference import Model

Documents = PathLike | Iterable[PathLike] | Iterable[Document]


class Evaluation(NamedTuple):
    report: Report
    pairs: list[tuple[Document, Document]]  # Gold and predicted.
    matrices: Mapping[str, Matrix]  # What the model learned about pairs of labels, by title.


def evaluate(
    gold: Documents,
    model: "Model | PathLike | None",
    predictions: Documents | None,
    baseline: "Model | Documents | None",
    threshold: float | None,
    overlap: str | None,
    reading: Reading,
) -> Evaluation:
    if model is not None and predictions is not None:
        raise InputError("evaluate takes either a model or predictions, and not both.")
    if predictions is not None and (threshold, overlap) != (None, None):
        raise InputError("threshold and overlap apply to a model, not to ready predictions.")
    documents = read_all(gold, dataclasses.replace(reading, purpose="gold"), "gold")
    if predictions is None:
        loaded = _as_model(model_folder.BUNDLED_MODEL if model is None else model)
        report, found = _judged(documents, loaded, threshold, overlap)
        matrices = loaded.matrices()
    else:
        (report, found), matrices = _ready(documents, predictions, reading, "predictions"), {}
    if baseline is not None:
        report["baseline"] = compare(documents, found, _baseline(documents, baseline, reading))
    return Evaluation(report, list(zip(documents, found, strict=True)), matrices)


def _as_model(model: Any) -> "Model":
    from nner_jax.inference import Model, load_predictors

    return model if isinstance(model, Model) else Model(*load_predictors(model))


def _judged(
    gold: list[Document], model: "Model", threshold: float | None, overlap: str | None
) -> tuple[Report, list[Document]]:
    scorer = Scorer()
    found = list(counted(model.judge(gold, scorer, threshold, overlap), "documents", len(gold)))
    return scorer.report(), found


def _ready(
    gold: list[Document], predictions: Documents, reading: Reading, argument: str
) -> tuple[Report, list[Document]]:
    own = dataclasses.replace(reading, purpose="predictions", notes=Notes())
    return score_predictions(gold, read_all(predictions, own, argument))


def _baseline(gold: list[Document], baseline: Any, reading: Reading) -> list[Document]:
    """A model's predictions at its own threshold, or ready ones."""
    if isinstance(baseline, str | os.PathLike) and model_folder.names_model(baseline):
        baseline = _as_model(model_folder.locate_start(os.fspath(baseline), "baseline"))
    if hasattr(baseline, "judge"):
        return _judged(gold, baseline, None, None)[1]
    return _ready(gold, baseline, reading, "baseline")[1]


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
