"""What every source of training labels provides. The trainer knows no kinds of sources."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from nner_jax.batching import Examples, Labels, Lexicon, Plan, Rows, Targets, pack
from nner_jax.batching.label_sampling import LabelSampler
from nner_jax.core.document import Document
from nner_jax.scoring import USUAL_THRESHOLD
from nner_jax.scoring.seen import Seen
from nner_jax.sources.label_set import LabelSet
from nner_jax.text import TextRules, Words


class Budget(NamedTuple):
    """How long a source is learned, where the config does not say.

    Sources with equal budgets share one.
    """

    steps: float
    least_epochs: int
    most_epochs: int


PREDICTED_BUDGET = Budget(steps=2000, least_epochs=1, most_epochs=60)  # Of a model's labels.
PARTIAL_THRESHOLD = 0.5  # Partial sources make a model bolder, so it needs a higher threshold.


class Packing(NamedTuple):
    """How all the sources of a run turn documents into batches."""

    text: TextRules
    lexicon: Lexicon
    row_length: int
    rows: int
    seed: int
    label_sampler: LabelSampler | None = None

    def of(self, words: Words, targets: Targets) -> tuple[Examples, Plan]:
        examples = Examples(words, self.lexicon, targets, self.label_sampler)
        return examples, pack(examples.passages.slots, self.row_length, self.rows)


class Sampler(Protocol):
    """Endless passes over some examples. A batch is a function of its number."""

    batch_count: int  # Of one pass.
    weight: float

    def batch(self, number: int) -> tuple[Examples, Rows]: ...


class Source:
    """Text with labels: annotated, predicted, or matched from a list."""

    name: str  # For messages.
    budget: Budget
    labels = Labels(())
    complete: Collection[str] = ()  # Of those, the ones that it marks in full.
    seen = Seen()  # The entities and the labelled sentences behind it.
    # What it suggests for the model. The first source with an opinion decides.
    overlap: str | None = None
    abbreviations: bool | None = None
    one_label: bool | None = None
    threshold = USUAL_THRESHOLD

    def sample(self) -> Sequence[Document]:
        """Enough of it to give a network its vocabulary and sizes."""
        raise NotImplementedError

    def as_given(self) -> Iterable[Document]:
        """The sample's documents as the user gave them: whole, and without made-up copies."""
        raise NotImplementedError

    def targets(self, words: Words, label_set: LabelSet) -> Targets:
        """The targets of the sample, whose words are `words`."""
        raise NotImplementedError

    def samplers(self, label_set: LabelSet, packing: Packing) -> list[Sampler]:
        raise NotImplementedError
