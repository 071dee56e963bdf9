"""Groups the mentions of one thing in a document, and gives each group its fullest name."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from nner_jax.core.document import Document, Entity
from nner_jax.names.abbreviations import long_forms_of
from nner_jax.names.aliases import aliases
from nner_jax.names.parts import Kind, Parts, bare, kind_of, parts_of, sex_of
from nner_jax.names.short_names import clue_of_short, clues_of_long, stands_for

MOST_RIVALS = 50  # Groups that a name is compared with. A register may have a thousand Smiths.
_TITLE = re.compile(r"(\w+)\.?\s{1,2}$")


@dataclass(eq=False)
class _Group:
    """The names that certainly mean one thing, the fullest first."""

    canonical: str
    names: list[Parts]
    starts: list[int] = field(default_factory=list)
    sexes: set[str] = field(default_factory=set)


def canonical_names(document: Document, entities: Sequence[Entity]) -> list[str]:
    """For each entity, the fullest name of its group. A group has one label."""
    long_forms = {(*span, long.label): long for span, long in long_forms_of(document, entities)}
    meant = [long_forms.get(entity.key, entity) for entity in entities]
    by_label = defaultdict(list)
    for entity in dict.fromkeys(meant):
        by_label[entity.label].append(entity)
    names: dict[Entity, str] = {}
    for label, of_label in by_label.items():
        names |= _with_aliases(document.text, _grouped(document.text, of_label, kind_of(label)))
    return [names[entity] for entity in meant]


def _grouped(text: str, entities: Sequence[Entity], kind: Kind) -> dict[Entity, str]:
    mentions: defaultdict[Parts, list[Entity]] = defaultdict(list)
    for entity in entities:
        mentions[parts_of(entity.text, kind)].append(entity)
    by_clue: defaultdict[str, list[_Group]] = defaultdict(list)
    by_letters: dict[tuple[str, str], _Group] = {}
    names = {}
    for parts in sorted(mentions, key=_fullness, reverse=True):
        letters = _letters(parts, kind), parts.generation
        rivals = by_clue[clue_of_short(parts, kind)][:MOST_RIVALS]
        fitting = [group for group in rivals if _fits(parts, group, kind)]
        if letters in by_letters:
            fitting = [by_letters[letters]]
        if not fitting:
            fitting = [_Group(_fullest(mentions[parts], kind), [])]
            for clue in clues_of_long(parts, kind):
                by_clue[clue] += fitting
        if len(fitting) == 1:
            by_letters[letters] = fitting[0]
            fitting[0].names.append(parts)
        for entity in mentions[parts]:
            sex = _sex(text, entity) if kind == "person" else ""
            group = _meant(entity, sex, fitting)
            names[entity] = group.canonical if group else bare(entity.text)
            if group and len(fitting) == 1:
                group.starts.append(entity.start)
                group.sexes.update(filter(None, [sex]))
        if len(fitting) == 1:
            fitting[0].starts.sort()
    return names


def _with_aliases(text: str, names: dict[Entity, str]) -> dict[Entity, str]:
    """Joins the groups whose names the text equates, under the first name of several words."""
    taken_for: dict[str, str] = {}

    def final(name: str) -> str:
        while name in taken_for:
            name = taken_for[name]
        return name

    for pair in aliases(text, list(names)):
        kept, other = sorted(
            (final(names[entity]) for entity in pair), key=lambda name: " " not in name
        )
        if kept != other:
            taken_for[other] = kept
    return {entity: final(name) for entity, name in names.items()}


def _fits(parts: Parts, group: _Group, kind: Kind) -> bool:
    return stands_for(parts, group.names[0], kind)


def _meant(entity: Entity, sex: str, fitting: Sequence[_Group]) -> _Group | None:
    """Of several, the one that was named last. "Mrs Lee" is never "Mr Ken Lee"."""
    possible = [group for group in fitting if not sex or group.sexes <= {sex}]
    possible = [group for group in possible if sex in group.sexes] or possible
    if len(possible) < 2:
        return possible[0] if possible else None

    def last_named(group: _Group) -> int:
        before = bisect_right(group.starts, entity.start)
        return group.starts[before - 1] if before else -group.starts[0]

    return max(possible, key=last_named)


def _sex(text: str, entity: Entity) -> str:
    """By a title in the name or before it."""
    before = _TITLE.search(text, max(0, entity.start - 12), entity.start)
    first_word = entity.text.partition(" ")[0].rstrip(".")
    of_own = sex_of(first_word.lower()) if " " in entity.text else ""
    return of_own or (sex_of(before[1].lower()) if before else "")


def _letters(parts: Parts, kind: Kind) -> str:
    """The same for "T cells" and "T-cell", but not for "1.5" and "15"."""
    letters = re.sub(r"(?<!\d) | (?!\d)", "", " ".join(parts.words))
    is_plural = kind != "person" and len(letters) > 4 and not parts.is_acronym
    return letters.removesuffix("s") if is_plural and letters[-2].isalpha() else letters


def _fullness(parts: Parts) -> tuple[int, int]:
    return sum(len(word) > 1 for word in parts.words), len("".join(parts.words) + parts.generation)


def _fullest(mentions: Sequence[Entity], kind: Kind) -> str:
    """Of the spellings of one name. A person's is the one without a title."""
    spellings = [bare(entity.text) for entity in mentions]
    mixed = [name for name in spellings if not name.isupper()] or spellings
    if kind == "person":
        return min(mixed, key=lambda name: ("," in name, len(name)))
    if kind == "organisation":
        return max(mixed, key=lambda name: (not name.endswith(("'s", "’s")), len(name)))
    return min(mixed, key=lambda name: not name.islower())
