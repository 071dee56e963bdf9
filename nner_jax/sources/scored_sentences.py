"""Keeps the sentences that will be scored out of training."""

import logging
from collections.abc import Sequence

from nner_jax.core.document import Document, count_entities
from nner_jax.core.errors import InputError
from nner_jax.scoring.seen import hash_sentences
from nner_jax.text.dividing import sentences_of
from nner_jax.text.rules import TextRules

log = logging.getLogger(__name__)
_AS_HASHED = TextRules(letter_ends=True)  # The sentences must be those of `hash_sentences`.


def without_scored(train: Sequence[Document], scored: Sequence[Document]) -> list[Document]:
    """A document with such a sentence falls into its other sentences."""
    known = set(hash_sentences(scored).tolist())
    if not known:
        return list(train)
    kept = []
    left_out = 0
    for document in train:
        if known.isdisjoint(hash_sentences([document]).tolist()):
            kept.append(document)
            continue
        for sentence in sentences_of(document, _AS_HASHED):
            if known.isdisjoint(hash_sentences([sentence]).tolist()):
                kept.append(sentence)
            else:
                left_out += 1
    if left_out and not count_entities(kept):
        raise InputError(
            "data.train: every annotated sentence of it is also scored, in data.dev or data.test. "
            "Give those other text, or leave them out: a share of data.train is then held out."
        )
    if left_out:
        log.info("Left out of training, as they are scored: %d sentences", left_out)
    return kept
