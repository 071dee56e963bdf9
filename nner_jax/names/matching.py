"""Finds the names of a list in text, word by word."""

import hashlib
import sys
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool

from nner_jax.core.document import AnyEntity, Document, Entity, Span, reading_order
from nner_jax.core.errors import InputError
from nner_jax.core.overlaps import longest_first
from nner_jax.formats.lists import ListedName
from nner_jax.names.abbreviations import with_abbreviations
from nner_jax.names.spelling import LOOSE_MARKS, joined, plain
from nner_jax.names.variants import SHORT, Fit, Spelling, fit, listed_spelling
from nner_jax.text import TextRules, Words, split_documents
from nner_jax.text.tokeniser import is_inside_word

MOSTLY = 0.8
_RULES = TextRules(
    fold=True, skip_markup=True, letter_ends=True, scripts=("Hangul",), raised_citations=True
)


class _Meaning(NamedTuple):
    name: str
    label: str
    kb_id: str | None


class _Match(NamedTuple):
    entity: Entity
    fit: Fit


class Names:
    """A list of names with their labels and ids, ready to be searched for."""

    def __init__(self, listed: Iterable[ListedName], place: str) -> None:
        self._meanings: dict[str, tuple[_Meaning, ...]] = {}  # By key.
        labels = set()
        of_names = hashlib.sha256()
        of_ids = hashlib.sha256()
        cased = 0
        in_capitals = 0
        for name, label, kb_id, *_ in listed:
            of_names.update(f"{name}\t{label}\n".encode(errors="replace"))
            of_ids.update(f"{kb_id}\n".encode(errors="replace"))
            if key := listed_spelling(name).key:
                labels.add(label)
                cased += name.lower() != name.upper()
                in_capitals += name.isupper()
                meaning = _Meaning(name, sys.intern(label), kb_id)  # A million share a few labels.
                known = self._meanings.get(key, ())
                if meaning not in known:
                    self._meanings[key] = (*known, meaning)
        if not labels:
            raise InputError(f"{place}: the list of names is empty.")
        self.labels = tuple(sorted(labels))
        self.fingerprint = f"sha256 {of_names.hexdigest()[:16]}"  # Of all that training uses.
        self.version = hashlib.sha256(of_names.digest() + of_ids.digest()).hexdigest()
        self._keys = sorted(self._meanings)
        self._is_in_capitals = in_capitals > MOSTLY * cased

    def matches(self, documents: Sequence[Document]) -> list[list[Entity]]:
        """Every listed name of each document, in reading order, however they overlap."""
        words = split_documents(documents, _RULES)
        found: list[list[_Match]] = [[] for _ in documents]
        document_edges = words.document_edges.tolist()
        for first, last, meanings in self._spans(words):
            index = bisect_right(document_edges, first) - 1
            found[index] += self._matches_at(documents[index].text, words, first, last, meanings)
        return [sorted(_credible(matches), key=reading_order) for matches in found]

    def added_to(self, documents: Sequence[Document], overlap: str) -> list[Document]:
        """The documents, with the listed names and their abbreviations among their entities."""
        labelled = []
        for document, matches in zip(documents, self.matches(documents), strict=True):
            listed = with_abbreviations(document, matches, "any")
            entities = merged_with_listed(document.entities, listed, overlap)
            labelled.append(replace(document, entities=tuple(entities)))
        return labelled

    def _spans(self, words: Words) -> Iterator[tuple[int, int, tuple[_Meaning, ...]]]:
        """The first and last word of each stretch that has a name's key, and what it may mean."""
        plain_words = list(map(plain, words.spellings))
        may_start = np.array(list(map(self._begins_a_key, plain_words)), bool)
        firsts = np.flatnonzero(may_start[words.forms] & ~words.continues_token[:-1])
        text = [plain_words[form] for form in words.forms.tolist()]
        ends_any_name = _ends_any_name(words).tolist()
        for first in firsts.tolist():
            key = ""
            for last in range(first, len(text)):
                word = text[last]
                longer = joined(key, word)
                if key and word in LOOSE_MARKS:
                    if meanings := self._meanings.get(longer):  # As "CD4-".
                        yield first, last, meanings
                    if text[last - 1] in LOOSE_MARKS and text[last - 2] in LOOSE_MARKS:
                        break
                elif key and not self._begins_a_key(longer):
                    break
                else:
                    key = longer
                    if meanings := self._meanings.get(key):
                        yield first, last, meanings
                if ends_any_name[last]:
                    break

    def _begins_a_key(self, beginning: str) -> bool:
        place = bisect_left(self._keys, beginning)
        return place < len(self._keys) and self._keys[place].startswith(beginning)

    def _matches_at(
        self, text: str, words: Words, first: int, last: int, meanings: Sequence[_Meaning]
    ) -> Iterator[_Match]:
        """For each label, the ids of the names that the text spells most nearly."""
        start = int(words.starts[first])
        if words.continues_token[last + 1] or is_inside_word(text, start):
            return
        found = Spelling(tuple(words.spellings[form] for form in words.forms[first : last + 1]))
        if "." in found.words[:-1] and words.begins_sentence[first + 1 : last + 1].any():
            found = found._replace(has_sentence_end=True)
        found = found._replace(opens_sentence=bool(words.begins_sentence[first]))
        fits = [fit(found, listed_spelling(name), self._is_in_capitals) for name, *_ in meanings]
        best = max(fits)
        by_label: defaultdict[str, list[_Meaning]] = defaultdict(list)
        for meaning, its_fit in zip(meanings, fits, strict=True):
            if its_fit == best != Fit.NONE:
                by_label[meaning.label].append(meaning)
        has_stop = text.startswith(".", words.ends[last])
        for label, of_label in by_label.items():
            end = int(words.ends[last])
            if has_stop and any(meaning.name.endswith(".") for meaning in of_label):
                end += 1
            kb_id = joined_ids(meaning.kb_id for meaning in of_label)
            yield _Match(Entity(start, end, label, text[start:end], 1.0, kb_id=kb_id), best)


def joined_ids(ids: Iterable[str | None]) -> str | None:
    return "|".join(sorted(set(filter(None, ids)))) or None


def _credible(matches: Sequence[_Match]) -> list[Entity]:
    """A listed "FEVER" is "fever" where the document has its label's long names in lower case."""
    if all(match.fit != Fit.DOUBTFUL for match in matches):
        return [match.entity for match in matches]
    votes: defaultdict[str, int] = defaultdict(int)
    for entity, _ in matches:
        if len(entity.text) > SHORT:
            votes[entity.label] += 1 if entity.text.islower() else -1
    return [entity for entity, how in matches if how != Fit.DOUBTFUL or votes[entity.label] > 0]


def merged_with_listed(
    found: Sequence[AnyEntity], listed: Sequence[AnyEntity], overlap: str
) -> list[AnyEntity]:
    """A model's entities with the ids of their listed twins, and the names that it missed."""
    listed_at: defaultdict[Span, dict[str, AnyEntity]] = defaultdict(dict)
    for entity in listed:
        listed_at[entity.span][entity.label] = entity
    with_ids = []
    settled = set()  # Where a name has several labels, the model chooses among them.
    for entity in found:
        if twin := listed_at.get(entity.span, {}).get(entity.label):
            entity = replace(entity, kb_id=twin.kb_id or entity.kb_id)
            settled.add(entity.span)
        with_ids.append(entity)
    missed: list[AnyEntity] = []
    for span, by_label in listed_at.items():
        if span not in settled:
            missed += by_label.values()
    return longest_first(missed, with_ids, overlap) if missed else with_ids


def _ends_any_name(words: Words) -> Bool[np.ndarray, " N"]:
    """The words past which no name goes on.

    A full stop ends no name, as in "St. Louis", but a gap with a sentence's end does.
    """
    is_stop = np.array([word in ".!?" for word in words.spellings], bool)[words.forms]
    is_last = words.begins_sentence[1:] & ~is_stop
    document_ends = words.document_edges[1:]
    is_last[document_ends[document_ends > 0] - 1] = True
    return is_last
