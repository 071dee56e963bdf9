"""Chooses a model's threshold on held-out documents."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from nner_jax.core.document import Document, labels_in
from nner_jax.evaluation.judging import fitting_boundaries, judged_prediction, sweep_of
from nner_jax.inference import Predictor
from nner_jax.pipeline import Options, Pipeline
from nner_jax.pipeline.chunks import chunks_for
from nner_jax.pipeline.recognisers import NetworkRecogniser, Recognised
from nner_jax.scoring import LOWEST_THRESHOLD, Report, Scorer
from nner_jax.scoring.curve import TRIED_THRESHOLDS, Curve


def recognise_all(pipeline: Pipeline, gold: Sequence[Document]) -> list[Recognised]:
    """The candidates of each document, at every threshold that may be chosen."""
    options = Options(threshold=LOWEST_THRESHOLD)
    pipeline = pipeline.looking_for(labels_in(gold))
    chunks = chunks_for(pipeline.networks, gold)
    return [recognised for chunk in chunks for recognised in pipeline.recognise(chunk, options)]


def score_at_best_threshold(held_out: Sequence[Recognised]) -> Report:
    return score_at(held_out, curve_of(held_out).best_threshold())


def curve_of(held_out: Iterable[Recognised]) -> Curve:
    curve = Curve(TRIED_THRESHOLDS)
    for recognised in held_out:
        curve.add(recognised.document, sweep_of(recognised, Options()))
    return curve


def score_at(held_out: Iterable[Recognised], threshold: float) -> Report:
    options = Options(threshold)
    scorer = Scorer()
    for recognised in held_out:
        predicted = judged_prediction(recognised, options)
        scorer.add(recognised.document, predicted, fitting_boundaries(recognised, options))
    return scorer.report() | {"threshold": threshold}


def tuned_on(dev: Sequence[Document], predictor: Predictor) -> tuple[Predictor, Report]:
    """With the best threshold, and without one label for a name if that costs F1."""
    held_out = recognise_all(Pipeline.of([predictor]), dev)
    report = score_at_best_threshold(held_out)
    if predictor.one_label:
        plain = replace(predictor, one_label=False)
        (network,) = Pipeline.of([plain]).looking_for(labels_in(dev)).networks
        without = score_at_best_threshold([_as_found_by(network, found) for found in held_out])
        if without["f1"] > report["f1"]:
            predictor = plain
            report = without
    return replace(predictor, threshold=report["threshold"]), report


def _as_found_by(network: NetworkRecogniser, recognised: Recognised) -> Recognised:
    """The same candidates under another network's rules, which saves a pass over the text."""
    candidates = [replace(candidate, network=network) for candidate in recognised.candidates]
    return recognised._replace(candidates=candidates)
