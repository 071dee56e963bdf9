"""After "ataxia-telangiectasia (A-T)", every "A-T" of a document is what the long form is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from nner_jax.core.document import AnyEntity, Document
from nner_jax.core.nesting import inner
from nner_jax.core.overlaps import longest_first

_SHORT_FORM = re.compile(r"\s{0,2}\(\s?(\w(?:[\w.+/'’‐-]| - ){0,10}[\w+])\s?[),;]")
_LETTERS = re.compile(r"[^\W_]")
# What annotations must show: so many short forms are marked as their long forms, and such a share.
ENOUGH = 5
AGREEMENT = 0.8
MOST_AT_ONCE = 200  # Short forms in one pattern.


def definitions(text: str, entities: Iterable[AnyEntity]) -> dict[str, list[AnyEntity]]:
    """For each short form, the entities of its long form: the shortest, where it first stands."""
    found: defaultdict[str, list[AnyEntity]] = defaultdict(list)
    for entity in sorted(entities, key=lambda entity: (entity.end, -entity.start)):
        short = _SHORT_FORM.match(text, entity.end)
        if short and _abbreviates(short[1], entity.text):
            earlier = found[short[1]]
            if not earlier or earlier[0].span == entity.span:
                earlier.append(entity)
    return found


def with_abbreviations(
    document: Document, entities: Sequence[AnyEntity], overlap: str
) -> list[AnyEntity]:
    """`entities`, with each short form labelled as its long form is."""
    uses = _uses(document, entities)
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
        uses = _uses(document, document.entities)
        unmarked = {use.key for use in uses} - {entity.key for entity in document.entities}
        right += len(uses) - len(unmarked)
        wrong += len(unmarked - inner(uses, document.entities))
    if right + wrong < ENOUGH:
        return None
    return right >= AGREEMENT * (right + wrong)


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


def _uses(document: Document, entities: Sequence[AnyEntity]) -> list[AnyEntity]:
    """An entity for each place at which a defined short form stands."""
    if "(" not in document.text:
        return []
    defined = definitions(document.text, entities)
    shorts = sorted(defined, key=len, reverse=True)
    token_edges = set().union(*document.tokens) if shorts and document.tokens else None
    uses = []
    for first in range(0, len(shorts), MOST_AT_ONCE):
        choices = "|".join(map(re.escape, shorts[first : first + MOST_AT_ONCE]))
        for use in re.finditer(rf"(?<![^\W_])(?:{choices})(?![^\W_])", document.text):
            if token_edges is not None and not token_edges.issuperset(use.span()):
                continue
            start, end = use.span()
            for long in defined[use[0]]:
                uses.append(replace(long, start=start, end=end, text=use[0], head=None, parse=None))
    return uses
