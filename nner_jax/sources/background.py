"""Sentences about other things, from which a few annotations' model learns what to leave alone.

If every noun of its own sentences is food, it would otherwise take every name for food.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from importlib import resources

from nner_jax.core.document import Document, labels_in, split_by_size
from nner_jax.core.relabelling import Relabelling
from nner_jax.inference import Predictor
from nner_jax.pipeline import Options, Pipeline

log = logging.getLogger(__name__)

KINDS = (
    *("person", "organization", "location", "nationality", "event", "creative work", "product"),
    *("date", "quantity", "food", "living thing", "chemical", "disease", "body part", "vehicle"),
    *("weapon", "tool", "clothing", "sport", "occupation", "academic discipline", "language"),
)
THRESHOLD = 0.1  # Low, since a sentence too many is worse than one too few.
LEAST_SHARE = 0.15  # Of a label's entities, for it to be of their kind.
SAMPLE_CHARACTERS = 20_000


def background_for(annotated: Sequence[Document], start: Predictor) -> list[Document]:
    """Those in which `start`, which takes labels by name, finds nothing like the annotations'."""
    lines = resources.files(__package__).joinpath("background.txt").read_text("utf-8").splitlines()
    sentences = [Document(line) for line in lines if not line.startswith("#")]
    kinds = _kinds_of(annotated, start)
    by_kind = _found(sentences, KINDS, start)
    by_name = _found(sentences, sorted(labels_in(annotated)), start)
    unrelated = [
        sentence
        for sentence, things, namesakes in zip(sentences, by_kind, by_name, strict=True)
        if kinds.isdisjoint(labels_in([things])) and not namesakes.entities
    ]
    log.info("It also learns from %d sentences about other things", len(unrelated))
    return unrelated


def _kinds_of(annotated: Sequence[Document], start: Predictor) -> set[str]:
    """Those that some label's entities often are."""
    marked = sorted((text for text in annotated if text.entities), key=lambda text: text.text)
    sample = next(split_by_size(marked, SAMPLE_CHARACTERS), [])
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for document, found in zip(sample, _found(sample, KINDS, start), strict=True):
        kind_at = {entity.span: entity.label for entity in found.entities}
        for entity in document.entities:
            if entity.span in kind_at:
                counts[entity.label][kind_at[entity.span]] += 1
    return {
        kind
        for of_label in counts.values()
        for kind, count in of_label.items()
        if count >= LEAST_SHARE * of_label.total()
    }


def _found(
    documents: Sequence[Document], labels: Sequence[str], start: Predictor
) -> list[Document]:
    reader = replace(start, text=replace(start.text, only_english=False))
    options = Options(THRESHOLD, "any", relabelling=Relabelling(labels=tuple(labels)))
    return list(Pipeline.of([reader]).stream(documents, options))
