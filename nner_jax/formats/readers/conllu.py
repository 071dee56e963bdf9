"""Reads CoNLL-U, with entities as tags or as nested brackets in its last column."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from nner_jax.core.document import Document, Span
from nner_jax.core.errors import brief
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, too_large
from nner_jax.formats.streams.text import Text
from nner_jax.formats.tags import TAG, decode_tags, name_tag

COLUMNS = 10
_UNPARSED = -2
_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")
_COMMENT = re.compile(r"#\s*(newdoc|sent_id|global\.Entity)\b(?:\s+id)?\s*=?\s*(.*)")
_BRACKET = re.compile(r"\((?P<opened>[^()]+)(?P<alone>\))?|(?P<closed>[^()]+)\)")
_TAG_KEYS = ("name", "ner", "ne", "entity", "namedentity", "ner_tag")
_PART = re.compile(r"\[(\d+)/\d+\]$")  # Of a discontinuous mention.


@dataclass
class _Word:
    form: str
    tag: str
    parent: int  # An index into the sentence; -1 for the root, or else `_UNPARSED`.
    misc: dict[str, str]
    source: Source
    spaced: bool
    brackets: list[re.Match[str]]


def looks_like_conllu(lines: Sequence[str]) -> bool:
    rows = [_cells(line) for line in lines if line.strip() and not line.startswith("#")]
    rows = rows[:-1] or rows  # The last line may be cut.
    sound = [row for row in rows if len(row) == COLUMNS and _ID.fullmatch(row[0])]
    sound = [row for row in sound if row[6].isdecimal() or row[6] == "_"]
    # A tag that stands alone in a column is for the reader of columns.
    tagged = any(cell[1:] and TAG.fullmatch(cell) for row in sound for cell in row[3:])
    return 2 * len(sound) > len(rows) and not tagged


def read_conllu(text: Text, reading: Reading) -> Iterator[Document]:
    """Until "# newdoc" divides the file, each sentence is a document."""
    ids = (f"{text.id_prefix}{number}" for number in count(1))
    draft = None
    has_documents = False
    entity_fields = ["eid", "etype"]
    for sentence in _sentences(text, reading):
        comments = sentence.comments
        if "global.Entity" in comments:
            entity_fields = comments["global.Entity"].split("-")
        has_documents |= "newdoc" in comments
        if draft is None or "newdoc" in comments or not has_documents:
            if draft:
                yield draft.finish()
            name = comments.get("newdoc" if has_documents else "sent_id") or next(ids)
            draft = _Draft(sentence.words[0].source._replace(id=name))
        draft.add(sentence.words, entity_fields)
    if draft:
        yield draft.finish()


@dataclass
class _Draft:
    """A document that is still being read."""

    source: Source
    parts: list[str] = field(default_factory=list)
    size: int = 0
    tokens: list[Span] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    sentences: list[Span] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    discontinuous: list[str] = field(default_factory=list)  # Their labels.

    def add(self, words: Sequence[_Word], fields: Sequence[str]) -> None:
        spans = []
        for word in words:
            spans.append((self.size, self.size + len(word.form)))
            space = " " if word.spaced else ""
            self.parts.append(word.form + ("\n" if word is words[-1] else space))
            self.size += len(self.parts[-1])
        if self.size > MAX_DOCUMENT_CHARACTERS:
            raise too_large(self.source.place)
        self.tokens += spans
        self.tags += [word.tag for word in words]
        self.sentences.append((spans[0][0], spans[-1][1]))
        is_parsed = all(word.parent != _UNPARSED for word in words)
        for first, stop, label, *_ in [*_tagged(words), *self._bracketed(words, fields)]:
            head = spans[_head_word(words, first, stop)] if is_parsed else None
            self.mentions.append(Mention(spans[first][0], spans[stop - 1][1], label, head=head))

    def finish(self) -> Document:
        return from_text(
            "".join(self.parts)[:-1],
            self.mentions,
            self.source.counting("codepoints"),
            tokens=tuple(self.tokens),
            sentences=tuple(self.sentences),
            tags=tuple(self.tags) if set(self.tags) != {"_"} else None,
            discontinuous=self.discontinuous,
        )

    def _bracketed(self, words: Sequence[_Word], fields: Sequence[str]) -> Iterator[Mention]:
        """The entities that brackets give, in words.

        "(7-person-..." opens a mention, and "7)" closes the newest one of that id.
        """
        names = [name for name in ("etype", "entity", "type") if name in fields]
        key = next((index for index, name in enumerate(fields) if name in ("eid", "GRP")), 0)
        column = fields.index(names[0]) if names else 1
        waiting: defaultdict[str, list[tuple[int, list[str]]]] = defaultdict(list)
        for index, word in enumerate(words):
            for found in word.brackets:
                values = (found["opened"] or found["closed"]).split("-")
                name = values[min(key, len(values) - 1)]
                if found["opened"]:
                    waiting[name].append((index, values))
                    if not found["alone"]:
                        continue
                if not waiting[name]:
                    raise word.source.error(f"{brief(found[0])} closes no mention of its sentence.")
                first, values = waiting[name].pop()
                if part := _PART.search(name):
                    if part[1] == "1":
                        self.discontinuous.append(values[column] if column < len(values) else "")
                elif column < len(values) and values[column]:
                    yield Mention(first, index + 1, values[column])
                else:
                    word.source.note("mentions without a type, left out", word.form)
        for name, opened in waiting.items():
            if opened:
                first, _ = opened[0]
                raise words[first].source.error(
                    f"the mention {name} is not closed in its sentence."
                )


def _tagged(words: Sequence[_Word]) -> Iterator[Mention]:
    """The entities that tags give, in words."""
    for key in _TAG_KEYS:
        if any(TAG.fullmatch(word.misc.get(key, "")) for word in words):
            tags = [name_tag(word.misc.get(key, "O"), word.source) for word in words]
            yield from decode_tags(tags, words[0].source)


def _head_word(words: Sequence[_Word], first: int, stop: int) -> int:
    """The first word of a span whose parent lies outside it."""
    outward = (word for word in range(first, stop) if not first <= words[word].parent < stop)
    return next(outward, first)


class _Sentence:
    """The comments and the words of one sentence, as its lines come."""

    def __init__(self) -> None:
        self.comments: dict[str, str] = {}
        self.words: list[_Word] = []
        self._early: list[re.Match[str]] = []  # Brackets that wait for the next word.
        # Of the newest range row, such as "We'll": its word numbers, spelling and space after.
        self._range = range(0)
        self._range_form = ""
        self._range_is_spaced = True

    def add(self, line: str, source: Source) -> None:
        row = _cells(line)
        index = _ID.fullmatch(row[0]) if len(row) == COLUMNS else None
        if not index:
            raise source.error(
                f"CoNLL-U has a number and {COLUMNS - 1} more columns, not {brief(line)}."
            )
        number, kind, range_end = index.groups()
        _, form, _, universal_tag, local_tag, _, head, _, _, misc_cell = row
        pairs = (item.partition("=") for item in misc_cell.split("|"))
        misc = {key.lower(): value for key, _, value in pairs}
        is_spaced = misc.get("spaceafter") != "No"
        brackets = list(_BRACKET.finditer(misc.get("entity", "")))
        if kind == "-":
            self._range = range(int(number), int(range_end) + 1)
            self._range_form = form
            self._range_is_spaced = is_spaced
        elif kind == ".":
            self._add_empty_node(brackets, source)
        else:
            parent = int(head) - 1 if head.isdecimal() and len(head) < 10 else _UNPARSED
            tag = local_tag if universal_tag == "_" else universal_tag
            word = _Word(form, tag, parent, misc, source, is_spaced, self._early + brackets)
            self.words.append(word)
            self._early = []
            if self._range and int(number) == self._range[-1]:
                self._close_range()

    def _add_empty_node(self, brackets: Sequence[re.Match[str]], source: Source) -> None:
        """It is no word, but a bracket may stand on it."""
        for bracket in brackets:
            if bracket["alone"]:
                source.note("mentions of empty nodes alone, left out", bracket[0])
            elif bracket["opened"]:
                self._early.append(bracket)
            elif self._early or not self.words:
                source.note("mentions of empty nodes alone, left out", bracket[0])
                del self._early[-1:]
            else:
                self.words[-1].brackets.append(bracket)

    def _close_range(self) -> None:
        """Words that spell their range stay joined. Others ("de el" for "del") stand apart."""
        parts = self.words[-len(self._range) :]
        is_spelled = "".join(part.form for part in parts) == self._range_form
        for part in parts:
            part.spaced = not is_spelled
        parts[-1].spaced = self._range_is_spaced


def _sentences(text: Text, reading: Reading) -> Iterator[_Sentence]:
    sentence = _Sentence()
    for number, line in text.lines():
        line = line.strip(" \t\ufeff")
        if line.startswith("#"):
            if comment := _COMMENT.match(line):
                sentence.comments[comment[1]] = comment[2].strip()
        elif line:
            sentence.add(line, Source(f"{text.name}:{number}", "", reading))
        elif sentence.words:
            yield sentence
            sentence = _Sentence()
    if sentence.words:
        yield sentence


def _cells(line: str) -> list[str]:
    return [cell.strip(" ") for cell in line.strip().split("\t")] if "\t" in line else line.split()
