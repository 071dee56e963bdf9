"""Counts the sentences of dev and test that a run has also learned from."""

import logging
from collections.abc import Sequence

import numpy as np

from nner_jax.scoring.seen import Seen, hash_sentences
from nner_jax.sources.holdout import Sides
from nner_jax.workflows.job import Job

log = logging.getLogger(__name__)

_PLACES = {"in_training": "the training data", "in_earlier_models": "a teacher or init_from"}


def count_leaks(job: Job) -> dict[str, dict[str, int]]:
    """The field "leaks" of each split's report. It warns too."""
    earlier = [source.seen for source in job.inputs.sources]
    if job.inputs.initial:
        earlier += [predictor.seen for predictor in job.inputs.initial.predictors]
    seen = Seen.by_any(earlier)
    train = list(job.splits.train)
    leaks = {
        "dev": _count(job.folds or [Sides(train, list(job.splits.dev))], seen),
        "test": _count([Sides(train, list(job.splits.test))], seen),
    }
    for split, counts in leaks.items():
        for key, place in _PLACES.items():
            if counts[key]:
                share = f"{counts[key]} of the {counts['sentences']} sentences of {split}"
                log.warning("%s are known from %s, which flatters its score.", share, place)
    return leaks


def _count(divisions: Sequence[Sides], earlier: Seen) -> dict[str, int]:
    counts = dict.fromkeys(["sentences", *_PLACES], 0)
    for train, held_out in divisions:
        if held_out:
            scored = hash_sentences(held_out)
            counts["sentences"] += len(scored)
            counts["in_training"] += int(np.isin(scored, hash_sentences(train)).sum())
            counts["in_earlier_models"] += int(np.isin(scored, earlier.sentences).sum())
    return counts
