"""What the sources of a run decide about its model, apart from the network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nner_jax.batching import Labels
from nner_jax.config import Config
from nner_jax.config.schema import NamedConfig
from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.core.overlaps import loosest
from nner_jax.scoring.seen import Seen, hash_sentences
from nner_jax.sources.base import Source
from nner_jax.sources.label_set import LabelSet
from nner_jax.storage.rules import Rules
from nner_jax.text import TextRules
from nner_jax.training.initial_model import InitialModel


@dataclass(frozen=True)
class ModelForm:
    label_set: LabelSet
    leading: tuple[int, ...]  # The indices of the sources that bring a label of their own.
    overlap: str
    threshold: float  # Unless dev chooses one.
    abbreviations: bool
    one_label: bool

    @property
    def labels(self) -> Labels:
        return self.label_set.labels


def model_form(config: Config, sources: Sequence[Source]) -> ModelForm:
    labels, leading = _labels(sources)
    if isinstance(config.head, NamedConfig):
        labels = Labels(labels.names, are_rivals=False)
    complete = {label for source in sources for label in source.complete}
    if getattr(config.head, "tasks", "") == "boundaries" and not complete.issuperset(labels.names):
        raise InputError("config: head.tasks=boundaries needs labels that are marked in full.")
    overlap = config.overlap
    if overlap == "auto":
        overlap = loosest(sources[index].overlap or "flat" for index in leading)
    return ModelForm(
        label_set=LabelSet(labels, complete),
        leading=leading,
        overlap=overlap,
        threshold=sources[0].threshold,
        abbreviations=_first_opinion([source.abbreviations for source in sources]),
        one_label=_first_opinion([source.one_label for source in sources]),
    )


def _first_opinion(opinions: Sequence[bool | None]) -> bool:
    return next((opinion for opinion in opinions if opinion is not None), False)


def text_rules(sample: Sequence[Document], rules: Rules) -> TextRules:
    """How the run reads its training text."""
    if rules.text_by_share:
        return TextRules.of(sample)
    text = TextRules.of_every_entity(sample) if rules.text else TextRules()
    return text if rules.layout else replace(text, layout=False, scripts=())


def seen_by_run(
    sources: Sequence[Source], initial: InitialModel | None, held_out: Sequence[Document]
) -> Seen:
    """What the model will have learned from, itself or through others, and what it is scored on."""
    parts = [source.seen for source in sources]
    if initial:
        parts.append(initial.predictors[0].seen)
    return replace(Seen.by_any(parts), held_out=np.unique(hash_sentences(held_out)))


def _labels(sources: Sequence[Source]) -> tuple[Labels, tuple[int, ...]]:
    """A source that brings no label of its own leaves the model's form to the others."""
    labels = sources[0].labels
    leading = [0]
    for index, source in enumerate(sources):
        if not set(source.labels.names).issubset(labels.names):
            labels = labels.joined(source.labels)
            leading.append(index)
    return labels, tuple(leading)
