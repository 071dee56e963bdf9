"""Counts the sentences of dev and test that a run has learned from, since those flatter it."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from nner_jax.inference import Predictor
from nner_jax.scoring import Report
from nner_jax.scoring.seen import hash_sentences
from nner_jax.training.holdout import Sides
from nner_jax.training.sources import Source
from nner_jax.training.splits import Splits

log = logging.getLogger(__name__)

_PLACES = {"in_training": "the training data", "in_earlier_models": "a teacher or init_from"}


def count_leaks(
    splits: Splits, folds: Sequence[Sides], earlier: Sequence[Source | Predictor]
) -> dict[str, Report]:
    """The field that each split's report gets. It warns too."""
    before = np.concatenate([np.zeros(0, np.uint64), *(each.sentences for each in earlier)])
    dev: Sequence[Any] = folds or [(splits.train, splits.dev)]
    reports = {}
    for name, pairs in {"dev": dev, "test": [(splits.train, splits.test)]}.items():
        counts = dict.fromkeys(["sentences", *_PLACES], 0)
        for train, held in (pair for pair in pairs if pair[1]):
            own = hash_sentences(held)
            counts["sentences"] += len(own)
            for key, known in zip(_PLACES, (hash_sentences(train), before), strict=True):
                counts[key] += int(np.isin(own, known).sum())
        for key, place in _PLACES.items():
            if counts[key]:
                share = f"{counts[key]} of the {counts['sentences']} sentences of {name}"
                log.warning("%s are known from %s, which flatters its score.", share, place)
        reports[name] = {"leaks": counts}
    return reports
