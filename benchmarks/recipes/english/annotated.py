"""Mends a model's labels by those of corpora whose annotators used other labels."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from benchmarks.recipes.editing import marked
from benchmarks.recipes.english import text as english_text
from benchmarks.recipes.english.inner_names import bare
from nner_jax import Document, Entity
from nner_jax.core.document import Key
from nner_jax.core.nesting import outermost
from nner_jax.pipeline.model import Model

# For a label of a corpus, those of ours that it may be. The first is the usual one.
_PLACE = "GPE LOC FAC NORP LANGUAGE"
_FEWNERD = {
    "art": "WORK_OF_ART",
    "building": "FAC ORG",
    "building-hospital": "ORG FAC",
    "event": "EVENT",
    "location": "LOC GPE FAC",
    "location-GPE": _PLACE,
    "location-road/railway/highway/transit": "FAC ORG LOC",
    "organization": "ORG",
    "organization-politicalparty": "ORG NORP",
    "organization-religion": "ORG NORP",
    "other-language": "LANGUAGE NORP",
    "other-law": "LAW",
    "person": "PERSON",
    "product-airplane": "PRODUCT",
    "product-car": "PRODUCT ORG",
    "product-ship": "PRODUCT",
}
_THREE = {"PER": "PERSON", "ORG": "ORG NORP", "LOC": _PLACE}
_WNUT = {"person": "PERSON", "corporation": "ORG", "group": "ORG NORP", "location": _PLACE}
_TAKES_ARTICLE = ("ORG", "FAC", "LOC", "EVENT", "LAW", "GPE")


class Corpus(NamedTuple):
    files: str
    labels: Mapping[str, str]
    is_complete: bool = False  # It marks every person, organisation and place.


CORPORA = (
    Corpus("fewnerd/*", _FEWNERD),
    Corpus("redocred/dev", _THREE, is_complete=True),
    Corpus("redocred/test", _THREE, is_complete=True),
    Corpus("btc/[abefgh]", _THREE),
    Corpus("wnut17/*", _WNUT),
)


def mended_corpora(model: Model) -> Iterator[Document]:
    for corpus in CORPORA:
        gold = english_text.corpus(corpus.files)
        found = model.stream(document.text for document in gold)
        for document, predicted in zip(gold, found, strict=True):
            yield _mended(predicted, document, corpus)


def _mended(predicted: Document, gold: Document, corpus: Corpus) -> Document:
    found = outermost(predicted.entities)
    by_span = {bare(entity): entity for entity in found}
    keys: list[Key] = []
    for entity in outermost(gold.entities):
        labels = corpus.labels.get(entity.label) or corpus.labels.get(entity.label.split("-")[0])
        is_handle = "@" in gold.text[max(0, entity.start - 2) : entity.end]
        if labels and not is_handle:
            keys.append(_as_ours(entity, by_span.get(bare(entity)), labels.split(), gold.text))
    for entity in found:
        is_unmarked = not any(_overlap(entity, other.key) for other in gold.entities)
        is_denied = corpus.is_complete and is_unmarked and entity.label in ("PERSON", "ORG", "GPE")
        if not is_denied and not any(_overlap(entity, key) for key in keys):
            keys.append(entity.key)
    return marked(gold.text, keys)


def _as_ours(gold: Entity, twin: Entity | None, labels: list[str], text: str) -> Key:
    """A name of several words keeps its "the", as the teacher has it."""
    if twin and twin.label in labels:
        return twin.key
    label = labels[0]
    has_article = text[max(0, gold.start - 5) : gold.start].lower() in (" the ", "the ")
    if has_article and " " in gold.text and label in _TAKES_ARTICLE:
        return gold.start - len("the "), gold.end, label
    return gold.start, gold.end, label


def _overlap(entity: Entity, key: Key) -> bool:
    return entity.start < key[1] and key[0] < entity.end
