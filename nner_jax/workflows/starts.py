"""`init_from=auto`: chooses the bundled model that suits a run's text."""

import dataclasses
import json
import logging
import math
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from etils import epath

from nner_jax.batching.vocabulary import word_counts
from nner_jax.config import Config, resolve
from nner_jax.core.document import Document
from nner_jax.sources.copies import PLAIN_RULES
from nner_jax.sources.plain_text import PlainText
from nner_jax.sources.predictions import read_predictions
from nner_jax.sources.splits import Splits
from nner_jax.storage.locating import BUNDLED_MODELS
from nner_jax.storage.model_folder import DESCRIPTION
from nner_jax.text.language import ENGLISH, language_of_all
from nner_jax.text.words import split_documents

log = logging.getLogger(__name__)
_FIELDS = ("english", "biomedical")
_RAREST = 40_000  # The rank of a word that a model lacks. Each model has at least so many.
_SAMPLE = 500  # Documents of text without annotations.


def suitable_start(config: Config, splits: Splits) -> str:
    """The name of a bundled model, or "" for none."""
    start, reason = _choice(config, splits.train or _other_text(config))
    log.info("init_from=auto starts from %s, since %s", start or "scratch", reason)
    return start


def _choice(config: Config, documents: Sequence[Document]) -> tuple[str, str]:
    if changed := _changed_encoder_keys(config):
        return "", f"the config sets encoder.{changed[0]}, which a start would override"
    language = language_of_all(documents)
    if language not in ("", ENGLISH):
        return "", f"the text is not English ({language})"
    counts = word_counts(split_documents(documents, PLAIN_RULES), lowercase=True)
    start = min(_FIELDS, key=lambda name: _rarity(counts, name))
    return start, "that knows the text's words best"


def _changed_encoder_keys(config: Config) -> list[str]:
    """Those that shape the weights, and that differ from `custom`'s."""
    usual = resolve("custom", {}).encoder
    return [
        key.name
        for key in dataclasses.fields(usual)
        if "of_run" not in key.metadata
        and getattr(usual, key.name) != getattr(config.encoder, key.name, None)
    ]


def _other_text(config: Config) -> list[Document]:
    """The first documents of the plain text, or else of the files in `teacher`."""
    if not config.data.unlabelled:
        return read_predictions(config)
    return list(islice(PlainText(config.data, epath.Path()).as_given(), _SAMPLE))


def _rarity(counts: Counter[str], model: str) -> float:
    """The summed log-ranks of the words in a model's vocabulary, which is by falling frequency."""
    description = json.loads((BUNDLED_MODELS / model / DESCRIPTION).read_bytes())
    known = description["lexicon"]["words"][:_RAREST]
    ranks = {word: rank for rank, word in enumerate(known, start=1)}
    words = filter(str.isalpha, counts)
    return sum(counts[word] * math.log(ranks.get(word, _RAREST)) for word in words)
