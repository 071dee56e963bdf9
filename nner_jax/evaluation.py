"""Scores a model or ready predictions, for the Python API and the command line alike."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from nner_jax.corpora import read_source
from nner_jax.document import Document
from nner_jax.errors import InputError, brief
from nner_jax.files import PathLike
from nner_jax.formats import Reading
from nner_jax.notes import Notes
from nner_jax.progress import counted
from nner_jax.reports.pages import Matrix
from nner_jax.scoring import Report, Scorer, score_predictions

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
    threshold: float | None,
    overlap: str | None,
    reading: Reading,
) -> Evaluation:
    if (model is None) == (predictions is None):
        raise InputError(
            "evaluate needs either --model=DIR or --predictions=FILE (in Python: model or "
            "predictions), and not both."
        )
    if predictions is not None and (threshold, overlap) != (None, None):
        raise InputError("threshold and overlap apply to a model, not to ready predictions.")
    documents = read_all(gold, dataclasses.replace(reading, purpose="gold"), "gold")
    if model is None:
        assert predictions is not None
        own = dataclasses.replace(reading, purpose="predictions", notes=Notes())
        ready = read_all(predictions, own, "predictions")
        report, predicted = score_predictions(documents, ready)
        return Evaluation(report, list(zip(documents, predicted, strict=True)), {})
    if isinstance(model, str | os.PathLike):
        from nner_jax.inference import Model, load_predictors

        model = Model(*load_predictors(model))
    scorer = Scorer()
    judged = counted(
        model.judge(documents, scorer, threshold, overlap), "documents", len(documents)
    )
    pairs = list(zip(documents, judged, strict=True))
    return Evaluation(scorer.report(), pairs, model.matrices())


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
