"""The shape of a run's batches, and how a large batch changes its schedule."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from nner_jax.batching import choose_row_length
from nner_jax.config import Config, TrainConfig
from nner_jax.config.schema import BatchConfig
from nner_jax.sources.base import Budget

# A small corpus gets batches so small that a pass has this many, and a large one's grow until then.
BATCHES_PER_EPOCH = 8
LARGE_BATCHES_PER_EPOCH = 25
# Powers of a batch's growth: how much higher the rate is, and how many fewer steps there are.
RATE_POWER = 0.4
STEPS_POWER = 0.85
USUAL_SLOTS = 1024  # Of the batch that the configs are tuned for. Every larger one has scored less.


class BatchShape(NamedTuple):
    row_length: int
    rows: int
    growth: float  # How many times larger it is than the batch that the configs are tuned for.


def batch_shape(
    config: BatchConfig, passage_slots: Int[np.ndarray, " P"], all_slots: int
) -> BatchShape:
    """`passage_slots` are of the first source, and `all_slots` about those of all together."""
    row_length = config.row_length or choose_row_length(passage_slots)
    if config.rows:
        return BatchShape(row_length, config.rows, growth=1)
    for_small_corpus = min(USUAL_SLOTS, all_slots // BATCHES_PER_EPOCH)
    most = max(for_small_corpus, all_slots // LARGE_BATCHES_PER_EPOCH)
    slots = min(config.slots or USUAL_SLOTS, most)
    return BatchShape(row_length, max(2, slots // row_length), max(1, slots / USUAL_SLOTS))


def with_slots(config: Config) -> Config:
    """With the size of its batch stated, for the record."""
    return replace(config, batch=replace(config.batch, slots=config.batch.slots or USUAL_SLOTS))


def for_larger_batch(train: TrainConfig, growth: float) -> TrainConfig:
    """Decay and averaging keep their effect over the run. docs/distributed.md has the result."""
    faster = growth**RATE_POWER
    fewer = growth**STEPS_POWER
    return replace(
        train,
        epochs=round(train.epochs * growth / fewer),
        learning_rate=train.learning_rate * faster,
        encoder_learning_rate=train.encoder_learning_rate * faster,
        warmup=max(train.warmup, min(train.warmup * growth**0.25, 0.5)),
        weight_decay=train.weight_decay * fewer / faster,
        average=train.average**fewer,
    )


def budget_for_larger_batch(budget: Budget, growth: float) -> Budget:
    return budget._replace(steps=budget.steps // growth**STEPS_POWER)
