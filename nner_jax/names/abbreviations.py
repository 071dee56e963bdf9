"""After "ataxia-telangiectasia (A-T)", an "A-T" nearby is what the long form is."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Generic, NamedTuple

from nner_jax.core.document import AnyEntity, Document, Span
from nner_jax.core.nesting import inner
from nner_jax.core.overlaps import longest_first

# How far a definition holds, in characters: back to the title of an abstract, and on through
# some pages. A file may hold many articles.
REACH_BACK = 1000
REACH_ON = 20_000
# What annotations must show: so many short forms are marked as their long forms, and such a share.
ENOUGH = 5
AGREEMENT = 0.8
_SHORT_FORM = re.compile(r"\s{0,2}\(\s?(\w(?:[\w.+/'’‐-]| - ){0,10}[\w+])\s?[),;]")
_LETTERS = re.compile(r"[^\W_]")
_WORD = re.compile(r"[^\W_]+")
_LONGEST_LONG_FORM = 200  # Characters.


class Definition(NamedTuple, Generic[AnyEntity]):
    start: int  # Of the short form, in its brackets.
    long_forms: list[AnyEntity]  # An entity for each label; none if the long form is no entity.


def definitions(text: str, entities: Iterable[AnyEntity]) -> dict[str, list[Definition[AnyEntity]]]:
    """For each short form that stands for an entity somewhere, its definitions in order."""
    ending_at: defaultdict[int, list[AnyEntity]] = defaultdict(list)
    for entity in entities:
        ending_at[entity.end].append(entity)
    found: defaultdict[str, list[Definition[AnyEntity]]] = defaultdict(list)
    for bracket in _SHORT_FORM.finditer(text):
        short = bracket[1]
        long_forms = _shortest_long_forms(short, ending_at.get(bracket.start(), []))
        before = text[max(0, bracket.start() - _LONGEST_LONG_FORM) : bracket.start()]
        if not long_forms and found[short]:
            long_forms = _repeated(found[short][-1].long_forms, before)
        if long_forms or _abbreviates(short, _last_words(before, short)):
            found[short].append(Definition(bracket.start(1), long_forms))
    return {
        short: of_short
        for short, of_short in found.items()
        if any(definition.long_forms for definition in of_short)
    }


def with_abbreviations(
    document: Document, entities: Sequence[AnyEntity], overlap: str
) -> list[AnyEntity]:
    """`entities`, with each short form labelled as its long form is."""
    uses = short_forms(document, entities)
    if not uses:
        return list(entities)
    # An entity that was found already keeps its head and its parse.
    found = {entity.key: entity for entity in entities}
    uses = [replace(found.get(use.key, use), score=use.score, kb_id=use.kb_id) for use in uses]
    spans = {use.span for use in uses}
    others = [entity for entity in entities if entity.span not in spans]
    return longest_first(uses, others, overlap)


def are_borne_out(documents: Iterable[Document]) -> bool | None:
    """Whether annotations follow the rule. None if too few of them tell."""
    right = 0
    wrong = 0
    for document in documents:
        uses = short_forms(document, document.entities)
        unmarked = {use.key for use in uses} - {entity.key for entity in document.entities}
        right += len(uses) - len(unmarked)
        wrong += len(unmarked - inner(uses, document.entities))
    if right + wrong < ENOUGH:
        return None
    return right >= AGREEMENT * (right + wrong)


def short_forms(document: Document, entities: Sequence[AnyEntity]) -> list[AnyEntity]:
    """A copy of the long form's entity for each place at which its short form stands."""
    return [
        replace(long, start=start, end=end, text=document.text[start:end], head=None, parse=None)
        for (start, end), long in long_forms_of(document, entities)
    ]


def long_forms_of(
    document: Document, entities: Sequence[AnyEntity]
) -> Iterator[tuple[Span, AnyEntity]]:
    """Each use of a short form, with what it stands for there. It takes one pass over the text."""
    text = document.text
    defined = definitions(text, entities) if "(" in text else {}
    if not defined:
        return
    lengths = _lengths_by_first_word(defined)
    token_edges = set().union(*document.tokens) if document.tokens else None
    done = 0
    for word in _WORD.finditer(text):
        start = word.start()
        for length in lengths.get(word[0], ()) if start >= done else ():
            end = start + length
            is_whole = not _LETTERS.match(text, end)
            if token_edges is not None:
                is_whole &= start in token_edges and end in token_edges
            if is_whole and (definition := _in_force(defined.get(text[start:end], []), start)):
                yield from (((start, end), long) for long in definition.long_forms)
                done = end
                break


def _lengths_by_first_word(shorts: Iterable[str]) -> dict[str, list[int]]:
    """The longest first, so that "TNF-R" is no use of "TNF"."""
    lengths = defaultdict(set)
    for short in shorts:
        if first_word := _WORD.match(short):
            lengths[first_word[0]].add(len(short))
    return {word: sorted(found, reverse=True) for word, found in lengths.items()}


def _in_force(
    of_short: Sequence[Definition[AnyEntity]], offset: int
) -> Definition[AnyEntity] | None:
    following = bisect_right(of_short, offset, key=attrgetter("start"))
    if following and offset - of_short[following - 1].start <= REACH_ON:
        return of_short[following - 1]
    if following < len(of_short) and of_short[following].start - offset <= REACH_BACK:
        return of_short[following]
    return None


def _shortest_long_forms(short: str, entities: Sequence[AnyEntity]) -> list[AnyEntity]:
    """Of entities that end in one place."""
    fitting = [entity for entity in entities if _abbreviates(short, entity.text)]
    start = max((entity.start for entity in fitting), default=0)
    return [entity for entity in fitting if entity.start == start]


def _repeated(long_forms: Sequence[AnyEntity], before: str) -> list[AnyEntity]:
    """A definition in the same words means the same, though no entity was found there."""
    return [long for long in long_forms if before.lower().endswith(long.text.lower())]


def _last_words(before: str, short: str) -> str:
    """As many as a long form has at most (Schwartz and Hearst 2003)."""
    count = min(len(short) + 5, 2 * len(short))
    return " ".join(before.split()[-count:])


def _abbreviates(short: str, long: str) -> bool:
    """It has a capital, and its letters stand in the long form in order, from a word's start."""
    if short == short.lower() or len(short) >= len(long):
        return False
    letters = _LETTERS.findall(short.lower())
    if short.endswith("s") and len(letters) > 2:  # A plural.
        letters.pop()
    start = re.search(rf"(?<![^\W_]){re.escape(letters[0])}", long.lower())
    if not start:
        return False
    rest = iter(long.lower()[start.start() :])  # Each search goes on where the last one ended.
    return all(letter in rest for letter in letters)
