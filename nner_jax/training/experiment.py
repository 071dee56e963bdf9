"""All that follows from a config and its training data: the network and every batch."""

import dataclasses
import functools
import logging
import math
from collections.abc import Sequence

import numpy as np
from jax.sharding import Mesh

from nner_jax.batching import (
    Examples,
    Labels,
    Plan,
    Rows,
    Targets,
    Words,
    choose_row_length,
    gold_targets,
    pack,
    split_documents,
)
from nner_jax.batching.pieces import Pieces
from nner_jax.config import Config
from nner_jax.config.schema import TrainConfig
from nner_jax.config.validation import source_names
from nner_jax.config.versions import Rules
from nner_jax.document import Document
from nner_jax.encoders import encoder_class
from nner_jax.errors import InputError
from nner_jax.heads import Head, head_class
from nner_jax.heads.base import NoHead
from nner_jax.inference import Predictor
from nner_jax.inference.reach import count_reasons, out_of_reach
from nner_jax.layers.merging import Given
from nner_jax.network import Network, Variables
from nner_jax.overlaps import overlap_in
from nner_jax.scoring.seen import hash_names
from nner_jax.text import TextRules
from nner_jax.training.lessons import Course, Lessons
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
    """Without annotated `documents`, it learns from its `lessons` alone."""

    def __init__(
        self,
        config: Config,
        documents: Sequence[Document],
        origin: Origin | None = None,
        rules: Rules = Rules(),
        lessons: Lessons | None = None,
    ) -> None:
        self.config, self.rules, self._lessons = config, rules, lessons
        teachers = lessons.teachers if lessons else None
        self.labels = Labels.of(documents, rules.combinations)
        self.overlap = overlap_in(documents)
        if teachers and not documents:
            self.labels, self.overlap = teachers.labels, teachers.overlap
        if config.overlap != "auto":
            self.overlap = config.overlap
        self.kept = origin.predictors if origin and config.keep_labels else []
        earlier = [each.seen for each in (origin and origin.predictors[0], teachers) if each]
        self._seen = np.unique(np.concatenate([hash_names(documents), *earlier]))
        self.text = TextRules.of(documents) if rules.text else TextRules()

        shards = lessons.sample() if lessons else []
        sample = (
            [each for shard in shards for each in lessons.text.documents(shard)] if lessons else []
        )
        words = split_documents(documents or sample, self.text, keep_entities_whole=True)
        if lessons and not documents:
            targets = lessons.targets(shards, words, self.labels)
        else:
            targets = gold_targets(words, documents, self.labels)
        _check_targets(config, bool(documents), self.labels, targets)
        corpus = (
            split_documents([*documents, *sample], self.text) if documents and sample else words
        )
        self.network, self._given = _build_network(config, self.labels, corpus, targets, origin)
        if not rules.pieces_from_text:
            self.network = _splitting_words_alone(self.network)
        self.examples = Examples(words, self.network.encoder.lexicon, targets)

        slots = self.examples.passages.slots
        self.row_length = config.batch.row_length or choose_row_length(slots)
        batch_slots = min(
            BATCH_SLOTS,
            int(slots.sum() * len(corpus.forms) / len(words.forms)) // BATCHES_PER_EPOCH,
        )
        self._rows = config.batch.rows or max(2, batch_slots // self.row_length)
        self.plan = pack(slots, self.row_length, self._rows)
        self._epoch = functools.lru_cache(1)(self._shuffle)
        self._gold_steps = self._lesson_steps = 0
        if documents:
            self._gold_steps = _steps(config.train, self.plan.batch_count, EPOCHS)
            self._describe(documents)
        if lessons:
            key = (
                f"{self._rows}x{self.row_length}-{self.text.skip_emoji:d}{self.text.skip_markup:d}"
            )
            self._course = Course(lessons.text, self._load_shard, key, config.seed)
            # Beside annotations, `train.epochs` counts passes over those.
            train = (
                dataclasses.replace(config.train, epochs=0, max_steps=0)
                if documents
                else config.train
            )
            self._lesson_steps = _steps(train, self._course.batch_count, (1, EPOCHS[1]))
            log.info("The plain text has %d steps a pass", self._course.batch_count)

    def _describe(self, documents: Sequence[Document]) -> None:
        words, head = self.examples.words, self.network.head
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
        planned = self._gold_steps + self._lesson_steps
        return min(planned, self.config.train.max_steps or planned)

    @property
    def eval_every(self) -> int:
        epochs = math.ceil(self.total_steps / EVALUATIONS / self.plan.batch_count)
        usual = min(epochs * self.plan.batch_count, MOST_STEPS_BETWEEN_EVALUATIONS)
        return self.config.train.eval_every or usual

    def batch(self, step: int) -> tuple[Examples, Rows]:
        """Of a step, counted from 0. It depends on the seed and on nothing else.

        Annotations and plain text take turns, in the proportion of their steps.
        """
        planned = self._gold_steps + self._lesson_steps
        before, after = (each * self._lesson_steps // planned for each in (step, step + 1))
        if after > before:
            return self._course.batch(before)
        return self.examples, self.rows(step - before)

    def rows(self, number: int) -> Rows:
        """A batch of `examples`."""
        epoch, index = divmod(number, self.plan.batch_count)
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
            self._seen,
        )

    def _shuffle(self, epoch: int) -> list[Rows]:
        return self.plan.batches(np.random.default_rng([self.config.seed, epoch]))

    def _load_shard(self, shard: int) -> tuple[Examples, Plan]:
        assert self._lessons
        words = split_documents(self._lessons.text.documents(shard), self.text)
        targets = self._lessons.targets([shard], words, self.labels)
        examples = Examples(words, self.network.encoder.lexicon, targets)
        return examples, pack(examples.passages.slots, self.row_length, self._rows)


def _steps(train: TrainConfig, per_epoch: int, epochs: tuple[int, int]) -> int:
    """The shorter of the two limits. With neither, small corpora get more epochs."""
    limits = [limit for limit in (train.epochs * per_epoch, train.max_steps) if limit]
    return min(limits, default=per_epoch * int(np.clip(math.ceil(STEPS / per_epoch), *epochs)))


def _check_targets(config: Config, annotated: bool, labels: Labels, targets: Targets) -> None:
    if annotated and not len(targets.first):
        raise InputError(
            f"{', '.join(source_names(config.data.train))}: every entity starts or ends inside "
            "a word. Are its offsets right? `nner-jax inspect --input=PATH` lists them."
        )
    if labels.names and not len(targets.first):
        raise InputError("the teacher finds no entity in the plain text. Is it of another kind?")


def _build_network(
    config: Config, labels: Labels, words: Words, targets: Targets, origin: Origin | None
) -> tuple[Network, dict[str, Given]]:
    """The network, and the arrays that it starts from."""
    head: Head = NoHead()
    fixed: dict[str, np.ndarray] = {}
    if labels.names:
        likely = targets.weight >= targets.weight.max() / 2
        entities = Targets(*(column[likely] for column in targets))
        kind = head_class(config.head)
        head, fixed = kind.create(config.head, len(labels.classes), words, entities)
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


def _splitting_words_alone(network: Network) -> Network:
    if not isinstance(lexicon := network.encoder.lexicon, Pieces):
        return network
    lexicon = dataclasses.replace(lexicon, from_text=False)
    return Network(network.encoder.clone(lexicon=lexicon), network.head)


def _required(arrays: dict[str, np.ndarray]) -> dict[str, Given]:
    return {path: Given(array) for path, array in arrays.items()}
