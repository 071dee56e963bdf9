"""All that follows from a config and its training data: the network and every batch."""

import functools
import logging
import math
from collections.abc import Sequence

import numpy as np
from jax.sharding import Mesh

from nner_jax.batching import (
    Examples,
    Labels,
    Rows,
    Targets,
    Words,
    choose_row_length,
    gold_targets,
    pack,
    split_documents,
)
from nner_jax.config import Config
from nner_jax.config.validation import source_names
from nner_jax.config.versions import Rules
from nner_jax.document import Document
from nner_jax.encoders import encoder_class
from nner_jax.errors import InputError
from nner_jax.heads import head_class
from nner_jax.inference import Predictor
from nner_jax.inference.overlaps import overlap_in
from nner_jax.inference.reach import count_reasons, out_of_reach
from nner_jax.layers.merging import Given
from nner_jax.network import Network, Variables
from nner_jax.text import TextRules
from nner_jax.training.origin import Origin

log = logging.getLogger(__name__)

# What the keys that are left at 0 aim for.
BATCH_SLOTS = 1024
BATCHES_PER_EPOCH = 8
STEPS = 2000
EPOCHS = (2, 60)
EVALUATIONS = 20
MOST_STEPS_BETWEEN_EVALUATIONS = 2500


class Experiment:
    def __init__(
        self,
        config: Config,
        documents: Sequence[Document],
        origin: Origin | None = None,
        rules: Rules = Rules(),
    ) -> None:
        self.config, self.rules = config, rules
        self.labels = Labels.of(documents, rules.combinations)
        self.overlap = overlap_in(documents) if config.overlap == "auto" else config.overlap
        self.kept = origin.predictors if origin and config.keep_labels else []

        self.text = TextRules.of(documents) if rules.text else TextRules()
        words = split_documents(documents, self.text, keep_entities_whole=True)
        targets = gold_targets(words, documents, self.labels)
        if not len(targets.first):
            raise InputError(
                f"{', '.join(source_names(config.data.train))}: every entity starts or ends inside "
                "a word. Are its offsets right? `nner-jax inspect --input=PATH` lists them."
            )
        self.network, self._given = _build_network(config, self.labels, words, targets, origin)
        encoder, head = self.network.encoder, self.network.head
        self.examples = Examples(words, encoder.lexicon, targets)

        slots = self.examples.passages.slots
        self.row_length = config.batch.row_length or choose_row_length(slots)
        batch_slots = min(BATCH_SLOTS, int(slots.sum()) // BATCHES_PER_EPOCH)
        rows = config.batch.rows or max(2, batch_slots // self.row_length)
        self.plan = pack(slots, self.row_length, rows)
        self._epoch = functools.lru_cache(1)(self._shuffle)

        reasons = out_of_reach(self.examples, documents, self.labels.names, head.max_span_length)
        log.info(
            "Training on %d sentences with %d entities of %d labels, in %d steps an epoch",
            *(len(words.sentence_edges) - 1, len(reasons), len(self.labels.names)),
            self.plan.batch_count,
        )
        if self.labels.combinations:
            together = ", ".join(map(" + ".join, self.labels.combinations))
            log.info("Labels that are learned together on one span: %s", together)
        if head.max_span_length:
            log.info("The span limit is %d words", head.max_span_length)
        for reason, count in count_reasons(reasons).items():
            if count:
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
            self.network,
            variables,
            self.labels,
            self.overlap,
            threshold,
            self.row_length,
            mesh,
            self.text,
        )

    def _shuffle(self, epoch: int) -> list[Rows]:
        return self.plan.batches(np.random.default_rng([self.config.seed, epoch]))


def _build_network(
    config: Config, labels: Labels, words: Words, targets: Targets, origin: Origin | None
) -> tuple[Network, dict[str, Given]]:
    """The network, and the arrays that it starts from."""
    head, fixed = head_class(config.head.kind).create(
        config.head, len(labels.classes), words, targets
    )
    if origin:
        encoder, of_encoder = origin.encoder(words)
        of_head = origin.head(head, labels) | _required(fixed)
    else:
        encoder, pretrained = encoder_class(config.encoder.kind).create(config.encoder, words)
        of_encoder, of_head = _required(pretrained), _required(fixed)
    return Network(encoder, head), {
        path.replace("/", f"/{module}/", 1): array
        for module, arrays in {"encoder": of_encoder, "head": of_head}.items()
        for path, array in arrays.items()
    }


def _required(arrays: dict[str, np.ndarray]) -> dict[str, Given]:
    return {path: Given(array) for path, array in arrays.items()}
