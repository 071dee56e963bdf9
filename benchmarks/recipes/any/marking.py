"""Gives the things of a text their kinds: from `english`, lists, and the text's own words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from benchmarks.recipes.any.taxonomy import NAME, TERM, Kind, Taxonomy, lines_of
from benchmarks.recipes.english.inner_names import bare
from nner_jax import Document, Entity
from nner_jax.core.document import Span

SURE = 0.7  # Below this score, a name of `english` is only some name.
_COARSE = {
    "PERSON": "person",
    "ORG": "organization",
    "GPE": "geopolitical entity",
    "LOC": "location",
    "FAC": "facility",
    "NORP": "nationality or religious group",
    "EVENT": "event",
    "WORK_OF_ART": "creative work",
    "PRODUCT": "product",
    "LAW": "law",
    "LANGUAGE": "language",
    "DATE": "date",
    "TIME": "time",
    "MONEY": "amount of money",
    "PERCENT": "percentage",
    "QUANTITY": "quantity",
    "ORDINAL": "ordinal number",
    "CARDINAL": "number",
}
_NOUN = r"(?P<noun>(?:[a-z-]+ )?[a-z-]+)"
_BEFORE = (  # "the novel X", "the city of X", "poets such as X, Y and Z"
    re.compile(rf'\b{_NOUN} "?$'),
    re.compile(r"\b(?P<noun>city|town|village|island|state|province) of $"),
    re.compile(
        rf'\b{_NOUN}s,? (?:such as|including|like) (?:"?[A-Z][^,.;]{{0,30}}(?:, and|,| and) )*"?$'
    ),
)
_AFTER = re.compile(  # "X is a Danish physicist", "X, a river in"
    rf'"?(?: \([^()]*\))?(?:,| is| was) an? (?:[\w-]+ ){{0,2}}?{_NOUN}'
    r"(?=[,.]| (?:of|in|by|who|that|which|from|and|on|based|known|written) )"
)
_LINK = re.compile(r" (?:of|for|in|on|at) ")
_WORD = re.compile(r"\w+(?:['’-]\w+)*[+#]*")
_CAPITALS = re.compile(r"(?<=[a-z,] )[A-Z][\w-]+(?: (?:of )?[A-Z][\w-]+)*")
_LONGEST_LISTED = 6  # Words.
# Common words whose first sense in WordNet is not the one that they mostly have.
_MISLEADING = frozenset(
    """are arts belonging bones cabinet calling cards chair chess coaching coin cooler cuisine
    dealing despite editorial element elements factory framework fund grass intersection money
    organs page performing playing queen sang services singing singles stops suspension technology
    throne transit works""".split()
)
TRUSTED = 3  # Votes, which WordNet has.
MENTIONS_FOR_A_VOTE = 25  # A common name is called something odd now and then.

Marks = dict[Span, Kind]


class Marked(NamedTuple):
    text: str
    marks: Marks


def listed_names() -> Iterator[tuple[str, Kind]]:
    for line in lines_of("names.txt"):
        name_of_type, _, names = line.partition(": ")
        yield from ((name, Kind(name_of_type)) for name in names.split("; "))


class Marker:
    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._votes: defaultdict[str, Counter[Kind]] = defaultdict(Counter)  # By name.
        self._terms: dict[str, Kind] = {}  # Listed phrases, which count wherever they stand.
        self._surnames: dict[str, Kind] = {}  # Of the people that were met last.
        self._mentions: Counter[str] = Counter()
        wordnet = taxonomy.wordnet
        for lemma, (offset, *_) in wordnet.offsets.items():
            sense = wordnet.senses[offset]
            if sense.is_instance and (kind := taxonomy.kind_of_sense(offset, NAME)):
                for word in sense.words:
                    self._votes[word][kind] += TRUSTED * (word.lower() == lemma)
            elif lemma in sense.words and wordnet.is_plain(lemma) and len(lemma) > 2:
                kind = taxonomy.kind_of_sense(offset, TERM)
                is_person = any("person" in wider.words for wider in wordnet.upward(offset))
                is_own_type = kind and lemma in kind.nouns  # "disease" is no disease.
                if kind and not (is_own_type or is_person or lemma in _MISLEADING):
                    self._terms[lemma] = kind
        for name, kind in listed_names():
            self.learn(name, kind, votes=9)
            if taxonomy.is_under(kind.type, TERM):
                self._terms[name] = kind

    def learn(self, name: str, kind: Kind, votes: int = 1) -> None:
        if " " in name and name[0].isupper() and votes > 1:
            self._terms[name] = kind
        elif " " in name and self._taxonomy.is_under(kind.type, TERM):
            self._terms.setdefault(name, kind)
        self._votes[name][kind] += votes

    def learn_from(self, found: Document) -> None:
        """Notes what a text with `english`'s entities calls its names."""
        for entity in found.entities:
            self._mentions[entity.text] += 1
            if kind := self._described(entity, found.text):
                self._votes[found.text[slice(*bare(entity))]][kind] += 1

    def marked(self, found: Document, gold: Marks) -> Marked:
        """`gold` comes first, then listed phrases, `english`'s names, and common nouns."""
        marks = dict(gold)
        terms = list(self._terms_in(found.text))
        _add(marks, [(span, kind) for span, kind in terms if " " in found.text[slice(*span)]])
        outer_spans = set(marks)
        for entity in found.entities:
            span = bare(entity) if entity.label not in ("DATE", "TIME") else entity.span
            kind = self._kind(entity, found.text)
            is_adjective = entity.label in ("NORP", "LANGUAGE")  # Few-NERD takes it for a place.
            refines_gold = span in gold and (
                is_adjective or self._taxonomy.is_under(kind.type, gold[span].type)
            )
            if refines_gold or all(_may_lie_with(span, other, kind) for other in outer_spans):
                marks[span] = kind
        for span, kind in terms:
            if marks.get(span, Kind("")).type in (NAME, "product", "organization"):
                marks[span] = kind
        _add(marks, terms)
        _add(marks, [(run.span(), Kind(NAME)) for run in _CAPITALS.finditer(found.text)])
        return Marked(found.text, marks)

    def _kind(self, entity: Entity, text: str) -> Kind:
        taxonomy = self._taxonomy
        name = text[slice(*bare(entity))]
        coarse = Kind(_COARSE[entity.label])
        if not taxonomy.is_under(coarse.type, NAME):
            return (
                Kind("year")
                if re.fullmatch(r"[12]\d{3}", name) and coarse.type == "date"
                else coarse
            )
        kind = self._voted(name, entity.label) or self._by_head(name, entity.label)
        if entity.label == "PERSON":
            surname = name.rpartition(" ")[2]
            if surname == name:
                kind = self._surnames.get(name, kind)
            else:
                self._surnames[surname] = kind or coarse
        return kind or (coarse if entity.score > SURE else Kind(NAME))

    def _voted(self, name: str, coarse: str) -> Kind | None:
        for kind, votes in self._votes.get(name, Counter()).most_common(3):
            is_listed = votes >= 9 and coarse != "PERSON"
            is_credible = votes >= min(TRUSTED, self._mentions[name] / MENTIONS_FOR_A_VOTE)
            is_vague = kind.type != _COARSE[coarse] and self._taxonomy.is_under(
                _COARSE[coarse], kind.type
            )
            fits = self._taxonomy.suits(kind, coarse) and not is_vague
            if votes and is_credible and (fits or is_listed):
                return kind
        return None

    def _by_head(self, name: str, coarse: str) -> Kind | None:
        """As "Battle of Hastings" and "Nobel Prize" say what they are."""
        if " " not in name or coarse in ("PERSON", "NORP"):
            return None
        words = _LINK.split(name)[0].lower().split()
        for head in (words[-1], words[0]) if words[0] in ("mount", "lake", "river") else words[-1:]:
            kind = (
                self._taxonomy.kind_of_noun(head, coarse)
                if head in self._taxonomy.meant_by
                else None
            )
            if kind and not self._taxonomy.is_under(kind.type, "creative work"):
                return kind
        return None

    def _described(self, entity: Entity, text: str) -> Kind | None:
        before = text[max(0, entity.start - 120) : entity.start]
        if not entity.text[0].isupper() or text[entity.end : entity.end + 2] in ("'s", "’s"):
            return None
        matches = [_AFTER.match(text, entity.end), *(cue.search(before) for cue in _BEFORE)]
        for found in filter(None, matches):
            words = found["noun"].split()
            is_compound = self._taxonomy.wordnet.lemma(found["noun"])
            noun = found["noun"] if is_compound else words[-1]
            if kind := self._taxonomy.kind_of_noun(noun, entity.label):
                return kind
        return None

    def _terms_in(self, text: str) -> Iterator[tuple[Span, Kind]]:
        """From the left, the longest each time."""
        words = list(_WORD.finditer(text))
        first = 0
        while first < len(words):
            for last in reversed(range(first, min(first + _LONGEST_LISTED, len(words)))):
                span = words[first].start(), words[last].end()
                if kind := self._term(text[slice(*span)], starts_text=first == 0):
                    yield span, kind
                    first = last
                    break
            first += 1

    def _term(self, phrase: str, starts_text: bool) -> Kind | None:
        terms = self._terms
        if starts_text and phrase not in terms:
            phrase = phrase[0].lower() + phrase[1:]
        if phrase in _MISLEADING:
            return None
        if phrase in terms or not phrase.endswith("s") or not phrase.islower():
            return terms.get(phrase)
        return terms.get(self._taxonomy.wordnet.lemma(phrase) or phrase[:-1])


def _add(marks: Marks, more: Iterable[tuple[Span, Kind]]) -> None:
    """Those that overlap no mark."""
    for (start, end), kind in more:
        if all(end <= other[0] or other[1] <= start for other in marks):
            marks[start, end] = kind


def _may_lie_with(span: Span, fixed: Span, kind: Kind) -> bool:
    """Apart from a fixed mark; or a place inside it; or a longer name around it."""
    if span[1] <= fixed[0] or fixed[1] <= span[0]:
        return True
    if span != fixed and fixed[0] <= span[0] and span[1] <= fixed[1]:
        return kind.type in ("country", "city", "state or province")
    return False
