"""What a user asks of one call."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from numbers import Real

from nner_jax.core.errors import InputError, brief, suggest
from nner_jax.core.overlaps import OVERLAPS
from nner_jax.core.relabelling import SAME_LABELS, Relabelling
from nner_jax.names.matching import Names
from nner_jax.names.vocabulary import Vocabulary


@dataclass(frozen=True)
class Options:
    """None leaves a choice to the model."""

    threshold: float | None = None
    overlap: str | None = None
    parse: bool = False
    names: Names | None = None  # A list whose names are found too.
    relabelling: Relabelling = SAME_LABELS
    group: bool = False
    vocabulary: Vocabulary | None = None  # What entities are linked to.

    def __post_init__(self) -> None:
        if self.threshold is not None:
            check_threshold(self.threshold)
        if self.overlap is not None:
            check_overlap(self.overlap)


def check_threshold(threshold: object) -> None:
    if not (isinstance(threshold, Real) and 0 < float(threshold) <= 1):
        raise InputError(
            f"threshold is {brief(threshold)}, but must be a number above 0 and at most 1."
        )


def check_overlap(overlap: object) -> None:
    if overlap not in OVERLAPS:
        raise InputError(f"unknown overlap {brief(overlap)}. {suggest(str(overlap), OVERLAPS)}")


def chosen_labels(labels: object) -> Relabelling:
    """From the `labels` of a call in Python, or of a request. None is all."""
    if labels is None:
        return SAME_LABELS
    listed = labels.split(",") if isinstance(labels, str) else labels
    names = list(listed) if isinstance(listed, Iterable) else []
    if not names or not all(isinstance(name, str) and name.strip() for name in names):
        raise InputError(f"labels is {brief(labels)}, but must be a list of names.")
    return Relabelling(labels=tuple(dict.fromkeys(name.strip() for name in names)))


def check_linkable(options: Options, labels: Collection[str]) -> None:
    """Refuses a vocabulary that could link no entity of these labels."""
    vocabulary = options.vocabulary
    if vocabulary and labels and not any(map(vocabulary.has_names_for, labels)):
        theirs = brief(sorted(vocabulary.searches), 200)
        raise InputError(
            f"link: the vocabulary has the labels {theirs}, and the entities {', '.join(labels)}. "
            "Make them agree with --rename=OLD=NEW, or give the names without labels."
        )
