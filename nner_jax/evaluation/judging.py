"""Scores a pipeline on gold documents. Each network reads each document once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nner_jax.core.coverage import COMPLETE, coverage_of, judged_part
from nner_jax.core.document import Document, labels_in
from nner_jax.core.relabelling import Relabelling
from nner_jax.inference.reach import REASONS, count_reasons, out_of_reach
from nner_jax.pipeline import Options, Pipeline
from nner_jax.pipeline.chunks import Chunk, chunks_for
from nner_jax.pipeline.options import check_linkable
from nner_jax.pipeline.recognisers import Recognised
from nner_jax.pipeline.running import run_stages
from nner_jax.scoring import LOWEST_THRESHOLD, Boundaries, Report, Scorer
from nner_jax.scoring.curve import Sweep
from nner_jax.scoring.seen import Seen
from nner_jax.system.progress import progress


def score(pipeline: Pipeline, gold: Sequence[Document], options: Options = Options()) -> Report:
    scorer = Scorer()
    judge(pipeline, gold, options, scorer)
    return scorer.report()


def judge(
    pipeline: Pipeline, gold: Sequence[Document], options: Options, scorer: Scorer
) -> list[Document]:
    """Adds the predictions for `gold` to `scorer`, and returns them."""
    pipeline = pipeline.looking_for(labels_in(gold))
    pipeline = _scored_part(pipeline, gold, options.relabelling, scorer)
    has_heads = any(entity.head for document in gold for entity in document.entities)
    options = pipeline.with_defaults(replace(options, parse=has_heads and pipeline.parses))
    check_linkable(options, options.relabelling.names(pipeline.labels))
    _add_facts(pipeline, options, scorer)
    predictions = []
    with progress("documents", len(gold)) as update:
        for chunk in chunks_for(pipeline.networks, pipeline.checked_for_language(gold, options)):
            for reason, count in _out_of_reach(pipeline, chunk, options.relabelling).items():
                scorer.facts["out_of_reach"][reason] += count
            for recognised in pipeline.recognise(chunk, options, LOWEST_THRESHOLD):
                predicted = judged_prediction(recognised, options)
                boundaries = fitting_boundaries(recognised, options)
                sweep = sweep_of(recognised, options)
                scorer.add(recognised.document, predicted, boundaries, sweep)
                predictions.append(predicted)
                update(len(predictions))
    return predictions


def judged_prediction(recognised: Recognised, options: Options) -> Document:
    """What the pipeline predicts for a gold document, as far as the gold can judge it."""
    return judged_part(recognised.document, run_stages(recognised, options))


def sweep_of(recognised: Recognised, options: Options) -> Sweep:
    """The stages run anew for each threshold, so the curve is what users would get."""

    def predict(threshold: float) -> Document:
        without_links = replace(options, threshold=threshold, vocabulary=None)
        return judged_prediction(recognised, without_links)

    return Sweep([candidate.score or 0 for candidate in recognised.candidates], predict)


def fitting_boundaries(recognised: Recognised, options: Options) -> Boundaries | None:
    """Boundaries know no labels, so they count only where all labels do."""
    is_complete = coverage_of(recognised.document) is COMPLETE
    return recognised.boundaries if is_complete and not options.relabelling.changes_labels else None


def _scored_part(
    pipeline: Pipeline, gold: Sequence[Document], relabelling: Relabelling, scorer: Scorer
) -> Pipeline:
    """The networks that have a label of the gold. Annotations for one say nothing of another."""
    marked = labels_in(gold)
    scored = []
    unscored_labels: list[str] = []
    for network in pipeline.networks:
        labels = relabelling.names(network.labels)
        if marked.intersection(labels):
            scored.append(network)
        else:
            unscored_labels += labels
    if not scored:
        return pipeline
    if unscored_labels:
        scorer.facts["unscored_labels"] = unscored_labels
    return Pipeline(tuple(scored))


def _add_facts(pipeline: Pipeline, options: Options, scorer: Scorer) -> None:
    predictors = pipeline.predictors
    if all(len(predictor.seen.names) for predictor in predictors):
        scorer.seen = set(Seen.by_any(predictor.seen for predictor in predictors).names.tolist())
    scorer.facts["threshold"] = float(options.threshold or pipeline.threshold)
    scorer.facts["max_span_length"] = predictors[0].network.head.max_span_length
    scorer.facts.setdefault("out_of_reach", dict.fromkeys(REASONS, 0))


def _out_of_reach(pipeline: Pipeline, chunk: Chunk, relabelling: Relabelling) -> dict[str, int]:
    """Counts gold entities by why they cannot be found by the network that has their label."""
    reasons = []
    network_of: dict[str, int] = {}
    for index, (network, examples) in enumerate(
        zip(pipeline.networks, chunk.examples, strict=True)
    ):
        labels = relabelling.names(network.labels)
        limit = network.predictor.network.head.max_span_length
        reasons.append(out_of_reach(examples, chunk.documents, labels, limit))
        network_of.update(dict.fromkeys(labels, index))
    entities = (entity for document in chunk.documents for entity in document.entities)
    owners = np.array([network_of.get(entity.label, 0) for entity in entities], int)
    return count_reasons(np.array(reasons)[owners, np.arange(len(owners))])
