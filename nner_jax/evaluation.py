"""Scores a model or ready predictions, for the Python API and the command line alike."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from nner_jax.corpora import read_source
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.files import PathLike
from nner_jax.formats import Reading
from nner_jax.progress import counted
from nner_jax.reports.pages import Matrix
from nner_jax.scoring import Report, Scorer, score_predictions

if TYPE_CHECKING:
    from nner_jax.inference import Model

Documents = PathLike | Iterable[Document]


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
    documents = read_all(gold, dataclasses.replace(reading, gold=True))
    if not documents and isinstance(gold, str | os.PathLike):
        raise InputError(f"{gold}: it holds no documents.")
    if model is None:
        assert predictions is not None
        ready = read_all(predictions, Reading(gold=True))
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


def read_all(source: Documents, reading: Reading) -> list[Document]:
    """Oddities are logged as warnings."""
    if not isinstance(source, str | os.PathLike):
        return list(source)
    documents = list(read_source(source, reading))
    reading.notes.warn(source)
    return documents
