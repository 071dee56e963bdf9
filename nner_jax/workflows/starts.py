"""`init_from=auto`: chooses the bundled model that suits a run's text."""

import dataclasses
import logging
import math
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from etils import epath

from nner_jax.batching.vocabulary import word_counts
from nner_jax.config import Config, resolve
from nner_jax.config.schema import AUTO, LstmConfig, NamedConfig
from nner_jax.config.settings import flatten, set_dotted, settings_of
from nner_jax.config.validation import validate
from nner_jax.core.document import Document
from nner_jax.sources.copies import PLAIN_RULES
from nner_jax.sources.plain_text import PlainText
from nner_jax.sources.predictions import read_predictions
from nner_jax.sources.splits import Splits
from nner_jax.storage import model_folder
from nner_jax.storage.locating import BUNDLED_MODELS, locate, names_model
from nner_jax.system.paths import as_path
from nner_jax.text.language import ENGLISH, is_in_another_script, language_of_all
from nner_jax.text.words import split_documents

log = logging.getLogger(__name__)
_FIELDS = ("english", "biomedical")
_RAREST = 40_000  # The rank of a word that a model lacks. Each model has at least so many.
_SAMPLE = 500  # Documents of text without annotations.
FEW_WORDS = 40_000  # With more annotated words, `any` leads by too little to be worth its time.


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
        if is_in_another_script(" ".join(document.text[:100] for document in documents[:_SAMPLE])):
            return "", f"the text is not in the Latin script ({language})"
        return "english", f"that also helps other languages in the Latin script ({language})"
    counts = word_counts(split_documents(documents, PLAIN_RULES), lowercase=True)
    start = min(_FIELDS, key=lambda name: _rarity(counts, name))
    is_only_annotated = not (config.teacher or config.data.unlabelled)
    has_usual_head = config.head == resolve("custom", {}).head
    if start == "english" and counts.total() < FEW_WORDS and is_only_annotated and has_usual_head:
        return "any", f"that learns most from {counts.total():,} words"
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
    description = model_folder.read_description(as_path(BUNDLED_MODELS / model))
    known = description["lexicon"]["words"][:_RAREST]
    ranks = {word: rank for rank, word in enumerate(known, start=1)}
    words = filter(str.isalpha, counts)
    return sum(counts[word] * math.log(ranks.get(word, _RAREST)) for word in words)


def with_start(config: Config, splits: Splits) -> Config:
    """The config with its start named, and with the settings that this needs."""
    if config.init_from == AUTO:
        config = dataclasses.replace(config, init_from=suitable_start(config, splits))
    if config.init_from and names_model(config.init_from):
        description = model_folder.read_description(locate(config.init_from))
        if description["head"]["kind"] == NamedConfig.kind:
            return for_named_start(config)
    return config


def for_named_start(config: Config) -> Config:
    """Turns `custom` into `custom_any`. Keys that the user has changed stay, if both have them."""
    if config.encoder.kind != LstmConfig.kind or config.head.kind == NamedConfig.kind:
        return config
    usual = flatten(settings_of(resolve("custom", {})))
    settings = settings_of(resolve("custom_any", {}))
    known = flatten(settings)
    for key, value in flatten(settings_of(config)).items():
        if key in known and key in usual and value != usual[key] and not key.startswith("head."):
            set_dotted(settings, key, value)
    return validate(settings)
