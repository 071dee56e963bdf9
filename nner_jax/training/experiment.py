"""All that follows from a config and its training data: the network and every batch."""

import functools
import logging
import math
from collections.abc import Sequence

import numpy as np
from jax.sharding import Mesh

from nner_jax.batching import (
    Examples,
    Rows,
    choose_row_length,
    gold_targets,
    pack,
    split_documents,
)
from nner_jax.config import Config
from nner_jax.document import Document
from nner_jax.encoders import ENCODERS
from nner_jax.errors import InputError
from nner_jax.heads import HEADS
from nner_jax.inference import Predictor
from nner_jax.inference.overlaps import overlap_in
from nner_jax.inference.reach import out_of_reach
from nner_jax.layers.merging import Given
from nner_jax.network import Network, Variables

log = logging.getLogger(__name__)

# What the keys that are left at 0 aim for.
BATCH_SLOTS = 1024
BATCHES_PER_EPOCH = 8
STEPS = 2000
EPOCHS = (2, 60)
EVALUATIONS = 20
MOST_STEPS_BETWEEN_EVALUATIONS = 2500


class Experiment:
    def __init__(self, config: Config, documents: Sequence[Document]) -> None:
        self.config = config
        entities = [entity for document in documents for entity in document.entities]
        self.labels = tuple(sorted({entity.label for entity in entities}))
        self.overlap = overlap_in(documents) if config.overlap == "auto" else config.overlap

        words = split_documents(documents, keep_entities_whole=True)
        targets = gold_targets(words, documents, self.labels)
        if not len(targets.first):
            raise InputError(
                f"{config.data.train}: every entity starts or ends inside a word. Are its offsets "
                "right? `nner-jax inspect --input=PATH` lists them."
            )
        encoder, pretrained = ENCODERS[config.encoder.kind].create(config.encoder, words)
        head, fixed = HEADS[config.head.kind].create(config.head, len(self.labels), words, targets)
        self.network = Network(encoder, head)
        self._given = _placed("encoder", pretrained) | _placed("head", fixed)
        self.examples = Examples(words, encoder.lexicon, targets)

        slots = self.examples.passages.slots
        self.row_length = config.batch.row_length or choose_row_length(slots)
        batch_slots = min(BATCH_SLOTS, int(slots.sum()) // BATCHES_PER_EPOCH)
        rows = config.batch.rows or max(2, batch_slots // self.row_length)
        self.plan = pack(slots, self.row_length, rows)
        self._epoch = functools.lru_cache(1)(self._shuffle)

        log.info(
            "Training on %d sentences with %d entities of %d labels, in %d steps an epoch",
            *(
                len(words.sentence_edges) - 1,
                len(entities),
                len(self.labels),
                self.plan.batch_count,
            ),
        )
        unreachable = out_of_reach(self.examples, documents, self.labels, head.max_span_length)
        if head.max_span_length:
            log.info("The span limit is %d words", head.max_span_length)
        for reason, count in (+unreachable).items():
            log.info("Training entities out of reach, %s: %d", reason.replace("_", " "), count)

    @property
    def total_steps(self) -> int:
        """The shorter of the two limits. With neither, small corpora get more epochs."""
        train, per_epoch = self.config.train, self.plan.batch_count
        limits = [limit for limit in (train.epochs * per_epoch, train.max_steps) if limit]
        return min(limits, default=per_epoch * int(np.clip(math.ceil(STEPS / per_epoch), *EPOCHS)))

    @property
    def eval_every(self) -> int:
        epochs = math.ceil(self.total_steps / EVALUATIONS / self.plan.batch_count)
        usual = min(epochs * self.plan.batch_count, MOST_STEPS_BETWEEN_EVALUATIONS)
        return self.config.train.eval_every or usual

    def rows(self, step: int) -> Rows:
        """The batch of a step, counted from 0. It depends on the seed and on nothing else."""
        epoch, index = divmod(step, self.plan.batch_count)
        return self._epoch(epoch)[index]

    def take_given_arrays(self) -> dict[str, Given]:
        """The arrays that training starts from. They can be large, so they are not kept here."""
        given, self._given = self._given, {}
        return given

    def predictor(self, variables: Variables, threshold: float, mesh: Mesh) -> Predictor:
        return Predictor(
            self.network, variables, self.labels, self.overlap, threshold, self.row_length, mesh
        )

    def _shuffle(self, epoch: int) -> list[Rows]:
        return self.plan.batches(np.random.default_rng([self.config.seed, epoch]))


def _placed(module: str, arrays: dict[str, np.ndarray]) -> dict[str, Given]:
    return {path.replace("/", f"/{module}/", 1): Given(array) for path, array in arrays.items()}
