"""What a run learns from, and for how long. The trainer knows no kinds of sources."""

import dataclasses
import logging
import math
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import NamedTuple, Protocol

import numpy as np
from jaxtyping import Float, UInt32, UInt64

from nner_jax.batching import Examples, Labels, Lexicon, Plan, Rows, Targets, Words, pack
from nner_jax.config import TrainConfig
from nner_jax.document import Document
from nner_jax.marking import Marking
from nner_jax.scoring import USUAL_THRESHOLD
from nner_jax.text import TextRules

# The share of its entities that a partial source is taken to leave unmarked. Near 1, nothing holds
# a wrong guess back; so only inner names get such a share, and only if another source marks them.
UNMARKED, UNMARKED_INSIDE = 0.5, 0.9
log = logging.getLogger(__name__)

# Powers of a batch's growth: how much higher the rate is, and how many fewer steps there are.
RATE_POWER, STEPS_POWER = 0.4, 0.85


class Pace(NamedTuple):
    """How long sources are learned, where the config does not say. Those of one pace share it."""

    steps: float
    least_epochs: int
    most_epochs: int


TAUGHT = Pace(2000, 1, 60)


class Syllabus(NamedTuple):
    """What all the sources of a run have in common."""

    labels: Labels
    text: TextRules
    complete: Collection[str] = ()  # The labels that some source marks in full.
    coverage: bool = True  # See `Rules`.

    def unmarked(
        self, markings: Sequence[Marking], own: Collection[str]
    ) -> Float[np.ndarray, "documents 2 L"] | None:
        """For `Targets`, of documents from a source with the labels `own`."""

        def chance(marking: Marking, label: str, inside: int) -> float:
            if not (marking.covers(label) and label in (marking.labels or own)):
                return 1
            if inside and marking.partial == "inside":
                return UNMARKED_INSIDE if label in self.complete else UNMARKED
            return UNMARKED * (marking.partial is True)

        kinds = {marking: index for index, marking in enumerate(dict.fromkeys(markings))}
        table = np.ones((len(kinds), 2, len(self.labels.classes)), np.float32)
        for (marking, kind), inside in product(kinds.items(), (0, 1)):
            for column, names in enumerate(self.labels.classes):
                table[kind, inside, column] = math.prod(chance(marking, x, inside) for x in names)
        return table[[kinds[x] for x in markings]] if self.coverage and table.any() else None


class Packing(NamedTuple):
    lexicon: Lexicon
    row_length: int
    rows: int
    seed: int

    def of(self, words: Words, targets: Targets) -> tuple[Examples, Plan]:
        examples = Examples(words, self.lexicon, targets)
        return examples, pack(examples.passages.slots, self.row_length, self.rows)


class Course(Protocol):
    """Endless passes over some examples. A batch is a function of its number."""

    batch_count: int  # Of one pass.
    weight: float

    def batch(self, number: int) -> tuple[Examples, Rows]: ...


class Source:
    pace: Pace
    name: str  # For messages.
    labels = Labels(())
    complete: Collection[str] = ()  # Of those, the ones that it marks in full.
    # What it suggests for the model. The first source with an opinion decides.
    overlap: str | None = None
    abbreviations: bool | None = None
    threshold = USUAL_THRESHOLD
    # Hashes of the entities and the labelled sentences behind it.
    seen: UInt32[np.ndarray, " names"] = np.zeros(0, np.uint32)
    sentences: UInt64[np.ndarray, " sentences"] = np.zeros(0, np.uint64)

    def sample(self) -> Sequence[Document]:
        """Enough of it to give a network its vocabulary and sizes."""
        raise NotImplementedError

    def targets(self, words: Words, syllabus: Syllabus) -> Targets:
        """Of the sample, which `words` are of."""
        raise NotImplementedError

    def courses(self, syllabus: Syllabus, packing: Packing) -> list[Course]:
        raise NotImplementedError


def for_larger_batch(train: TrainConfig, growth: float) -> TrainConfig:
    """Decay and averaging keep their effect over the run. docs/distributed.md has the result."""
    faster, fewer = growth**RATE_POWER, growth**STEPS_POWER
    return dataclasses.replace(
        train,
        epochs=round(train.epochs * growth / fewer),
        learning_rate=train.learning_rate * faster,
        encoder_learning_rate=train.encoder_learning_rate * faster,
        warmup=max(train.warmup, min(train.warmup * growth**0.25, 0.5)),
        weight_decay=train.weight_decay * fewer / faster,
        average=train.average**fewer,
    )


class Timetable:
    """Courses take turns, in the proportion of their steps."""

    def __init__(
        self, by_pace: Mapping[Pace, Sequence[Course]], train: TrainConfig, growth: float
    ) -> None:
        """The limits of `train` count for the first pace."""
        self._shares: list[tuple[Course, int]] = []
        for pace, courses in by_pace.items():
            per_epoch = sum(course.batch_count for course in courses)
            drawn = sum(course.batch_count * course.weight for course in courses)
            steps = _steps(train, per_epoch, pace._replace(steps=pace.steps // growth**STEPS_POWER))
            # Weights add steps, unless the config has set their number.
            epochs = steps / (drawn if steps == train.max_steps else per_epoch)
            self._shares += [(x, max(1, round(epochs * x.weight * x.batch_count))) for x in courses]
            train = dataclasses.replace(train, epochs=0, max_steps=0)
        self.steps = sum(steps for _, steps in self._shares)
        shares = (f"{steps} at {course.batch_count} a pass" for course, steps in self._shares)
        log.info("Steps for each source: %s", "; ".join(shares))

    def batch(self, step: int) -> tuple[Examples, Rows]:
        total = self.steps
        for course, steps in self._shares[:0:-1]:
            before, after = (each * steps // total for each in (step, step + 1))
            if after > before:
                return course.batch(before)
            step, total = step - before, total - steps
        return self._shares[0][0].batch(step)


def _steps(train: TrainConfig, per_epoch: int, pace: Pace) -> int:
    """The shorter of the two limits. With neither, small corpora get more epochs."""
    limits = [limit for limit in (train.epochs * per_epoch, train.max_steps) if limit]
    epochs = np.clip(math.ceil(pace.steps / per_epoch), pace.least_epochs, pace.most_epochs)
    return min(limits, default=per_epoch * int(epochs))
