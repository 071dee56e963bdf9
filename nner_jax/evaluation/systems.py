"""Scores a model or ready predictions, for the Python API and the command line alike."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from nner_jax.core.document import Document, labels_in
from nner_jax.core.errors import InputError
from nner_jax.core.notes import Notes
from nner_jax.corpora.documents import Documents, read_all
from nner_jax.formats import Reading
from nner_jax.pipeline import Options, Pipeline
from nner_jax.pipeline.loading import load_pipeline
from nner_jax.scoring import Report, Scorer, score_predictions
from nner_jax.scoring.pairing import compare, shared
from nner_jax.storage.locating import is_hub_name, locate, names_model

Matrix = Mapping[str, Mapping[str, float]]  # By row name, then column name.
System = Pipeline | list[Document]  # What finds entities, or what it found.


class Evaluation(NamedTuple):
    report: Report
    pairs: list[tuple[Document, Document]]  # Gold and predicted.
    matrices: Mapping[str, Matrix] = {}  # What the model learned about pairs of labels, by title.


def evaluate_system(
    gold: list[Document], system: System, baseline: System | None, options: Options
) -> Evaluation:
    """`options` are for `system`. Their relabelling is for the gold and the baseline too."""
    relabelling = options.relabelling
    if isinstance(system, list) and options != Options(relabelling=relabelling):
        raise InputError("threshold, overlap and link apply to a model, not to ready predictions.")
    relabelling.check(labels_in(gold) | _labels(system) | _labels(baseline or []), "--")
    gold = [relabelling.relabelled(document) for document in gold]
    report, predictions = _scored(gold, system, options)
    if baseline is not None:
        _, theirs = _scored(gold, baseline, Options(relabelling=relabelling))
        report["baseline"] = compare(gold, predictions, theirs)
    pairs = list(zip(gold, predictions, strict=True))
    return Evaluation(report, pairs, {} if isinstance(system, list) else _matrices(system))


def evaluate_shared(
    gold: list[Document], predictions: list[Document], options: Options
) -> Evaluation:
    """Scores only the texts that both sides have, as for two annotators."""
    shared_gold, shared_predictions = shared(gold, predictions)
    if not shared_gold:
        raise InputError("gold and predictions share no document: no two have the same text.")
    evaluation = evaluate_system(shared_gold, shared_predictions, None, options)
    evaluation.report["left_out"] = {
        "gold": len(gold) - len(shared_gold),
        "predictions": len(predictions) - len(shared_predictions),
    }
    return evaluation


def read_gold(gold: Documents, reading: Reading, argument: str = "gold") -> list[Document]:
    return read_all(gold, replace(reading, purpose="gold", notes=Notes()), argument)


def read_predicted(predictions: Documents, reading: Reading, argument: str) -> list[Document]:
    return read_all(predictions, replace(reading, purpose="predictions", notes=Notes()), argument)


def read_baseline(baseline: Documents, reading: Reading) -> System:
    """The model that `baseline` names, or else the predictions that it holds."""
    if isinstance(baseline, str | os.PathLike) and (names_model(baseline) or is_hub_name(baseline)):
        return load_pipeline([locate(baseline)])
    return read_predicted(baseline, reading, "baseline")


def _labels(system: System) -> set[str]:
    return labels_in(system) if isinstance(system, list) else set(system.labels)


def _scored(
    gold: list[Document], system: System, options: Options
) -> tuple[Report, list[Document]]:
    if isinstance(system, list):
        return score_predictions(gold, list(map(options.relabelling.relabelled, system)))
    from nner_jax.evaluation.judging import judge  # Ready predictions are scored without JAX.

    scorer = Scorer()
    predictions = judge(system, gold, options, scorer)
    return scorer.report(), predictions


def _matrices(pipeline: Pipeline) -> dict[str, Matrix]:
    predictor = pipeline.predictors[0]
    names = ["(none)", *map(" + ".join, predictor.labels.classes)]
    learned = predictor.network.head.matrices(predictor.variables["params"]["head"])
    matrices: dict[str, Matrix] = {}
    for title, table in learned.items():
        rows = [dict(zip(names, row, strict=True)) for row in table.tolist()]
        matrices[title] = dict(zip(names, rows, strict=True))
    return matrices


def check_one_system(has_model: bool, has_predictions: bool) -> None:
    if has_model and has_predictions:
        raise InputError("evaluate takes either a model or predictions, and not both.")
