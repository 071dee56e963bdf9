"""After "ataxia-telangiectasia (A-T)", every "A-T" of a document is what the long form is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from nner_jax.document import Document, Entity
from nner_jax.nesting import inner, longest_first

_SHORT_FORM = re.compile(r"\s{0,2}\(\s?(\w(?:[\w.+/'’‐-]| - ){0,10}[\w+])\s?[),;]")
_LETTERS = re.compile(r"[^\W_]")
# What the labels must show: so many short forms are marked as their long forms, and such a share.
ENOUGH, AGREEMENT = 5, 0.8
MOST_AT_ONCE = 200  # Short forms in one pattern.


def definitions(document: Document) -> dict[str, list[Entity]]:
    """For each short form, the entities of its long form: the shortest, where it first stands."""
    found: defaultdict[str, list[Entity]] = defaultdict(list)
    for entity in sorted(document.entities, key=lambda entity: (entity.end, -entity.start)):
        short = _SHORT_FORM.match(document.text, entity.end)
        if short and _abbreviates(short[1], entity.text):
            earlier = found[short[1]]
            if not earlier or earlier[0].key[:2] == entity.key[:2]:
                earlier.append(entity)
    return found


def with_abbreviations(document: Document, overlap: str) -> Document:
    if "(" not in document.text or not (uses := list(_uses(document, definitions(document)))):
        return document
    # An entity that was found already keeps its head and its parse.
    there, spans = {e.key: e for e in document.entities}, {use.key[:2] for use in uses}
    uses = [replace(there.get(x.key, x), score=x.score, kb_id=x.kb_id) for x in uses]
    others = [entity for entity in document.entities if entity.key[:2] not in spans]
    return replace(document, entities=longest_first(uses, others, overlap))


def are_borne_out(documents: Iterable[Document]) -> bool | None:
    """Whether annotations follow the rule. None if too few of them tell."""
    right = wrong = 0
    for document in documents:
        if uses := list(_uses(document, definitions(document))):
            gold = {entity.key for entity in document.entities}
            unmarked = {use.key for use in uses} - gold
            right += len(uses) - len(unmarked)
            wrong += len(unmarked - inner(uses, document.entities))
    return right >= AGREEMENT * (right + wrong) if right + wrong >= ENOUGH else None


def _abbreviates(short: str, long: str) -> bool:
    """It has a capital, and its letters stand in the long form in order, from a word's start."""
    letters, long = _LETTERS.findall(short.lower()), long.lower()
    if short == short.lower() or len(short) >= len(long):
        return False
    start = re.search(rf"(?<![^\W_]){re.escape(letters[0])}", long)
    rest = iter(long[start.start() :] if start else "")
    plural = short[-1] == "s" and len(letters) > 2
    return all(letter in rest for letter in letters[: len(letters) - plural])


def _uses(document: Document, defined: Mapping[str, Sequence[Entity]]) -> Iterator[Entity]:
    shorts = sorted(defined, key=len, reverse=True)
    edges = set().union(*document.tokens) if shorts and document.tokens else None
    for at in range(0, len(shorts), MOST_AT_ONCE):
        choices = "|".join(map(re.escape, shorts[at : at + MOST_AT_ONCE]))
        for use in re.finditer(rf"(?<![^\W_])(?:{choices})(?![^\W_])", document.text):
            if edges is None or edges.issuperset(use.span()):
                for long in defined[use[0]]:
                    yield Entity(*use.span(), long.label, use[0], long.score, kb_id=long.kb_id)
