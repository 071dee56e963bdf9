"""Changes the text of annotated documents, and keeps their entities in place."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Sequence

from nner_jax import Document, Entity
from nner_jax.core.document import Key, Span, reading_order
from nner_jax.text.folding import fold
from nner_jax.text.tokeniser import split_words


def marked(text: str, keys: Iterable[Key], **fields: object) -> Document:
    entities = (Entity(start, end, label, text[start:end]) for start, end, label in set(keys))
    return Document(text, tuple(sorted(entities, key=reading_order)), **fields)


def with_entities(document: Document, more: Sequence[Key]) -> Document:
    keys = [*more, *(entity.key for entity in document.entities)]
    return dataclasses.replace(document, entities=marked(document.text, keys).entities)


def replaced(document: Document, span: Span, new: Document) -> Document:
    """With `new` and its entities in the place of a stretch, and of all that overlaps that."""
    start, end = span
    shift = len(new.text) - (end - start)
    keys = [entity.moved(start).key for entity in new.entities]
    keys += [entity.key for entity in document.entities if entity.end <= start]
    keys += [entity.moved(shift).key for entity in document.entities if entity.start >= end]
    return marked(document.text[:start] + new.text + document.text[end:], keys)


def as_one_sentence(document: Document) -> Document:
    return dataclasses.replace(document, sentences=((0, len(document.text)),))


def recased(document: Document, change: Callable[[str], str]) -> Document:
    text = change(document.text)
    if len(text) != len(document.text):  # The offsets would be wrong.
        text = document.text
    keys = (entity.key for entity in document.entities)
    return marked(text, keys, sentences=document.sentences)


def headline(text: str) -> str:
    return re.sub(r"(?<![\w'’])[a-z](?=[a-z]{3})", lambda letter: letter[0].upper(), text)


def within_alphabet(document: Document, alphabet: frozenset[str]) -> Document:
    """With hyphens for each word that has another character, so that weights keep their shapes."""
    if document.text.isascii() and alphabet.issuperset(document.text.replace(" ", "")):
        return document
    characters = list(document.text)
    for word, start, end in zip(*split_words(document.text, document.tokens), strict=True):
        if not alphabet.issuperset(fold(word)):
            characters[start:end] = "-" * (end - start)
    keys = (entity.key for entity in document.entities)
    return marked("".join(characters), keys, sentences=document.sentences)
