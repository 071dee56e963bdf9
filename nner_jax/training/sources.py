"""What a run learns from. The trainer takes batches from its sources in turn, and knows no kinds."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from jaxtyping import UInt32

from nner_jax.batching import Examples, Labels, Lexicon, Plan, Rows, Targets, Words, pack
from nner_jax.document import Document
from nner_jax.scoring import USUAL_THRESHOLD
from nner_jax.text import TextRules


class Pace(NamedTuple):
    """How long sources are learned, where the config does not say. Those of one pace share it."""

    steps: int
    least_epochs: int
    most_epochs: int


class Syllabus(NamedTuple):
    """What all the sources of a run have in common."""

    labels: Labels
    text: TextRules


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

    def batch(self, number: int) -> tuple[Examples, Rows]: ...


class Source:
    pace: Pace
    labels = Labels(())
    # What it suggests for the model. The first source with an opinion decides.
    overlap: str | None = None
    threshold = USUAL_THRESHOLD
    seen: UInt32[np.ndarray, " names"] = np.zeros(0, np.uint32)

    def sample(self) -> Sequence[Document]:
        """Enough of it to give a network its vocabulary and sizes."""
        raise NotImplementedError

    def targets(self, words: Words, syllabus: Syllabus) -> Targets:
        """Of the sample, which `words` are of."""
        raise NotImplementedError

    def courses(self, syllabus: Syllabus, packing: Packing) -> list[Course]:
        raise NotImplementedError
