"""Reads CoNLL-U, with entities as tags or as nested brackets in its last column."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from nner_jax.document import Document, Span
from nner_jax.errors import brief
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, too_large
from nner_jax.formats.tags import TAG, decode_tags, name_tag
from nner_jax.formats.text_stream import Text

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
    draft, divided, fields = None, False, ["eid", "etype"]
    for comments, words in _sentences(text, reading):
        fields = comments.get("global.Entity", "-".join(fields)).split("-")
        divided |= "newdoc" in comments
        if draft is None or "newdoc" in comments or not divided:
            if draft:
                yield draft.finish()
            name = comments.get("newdoc" if divided else "sent_id") or next(ids)
            draft = _Draft(words[0].source._replace(id=name))
        draft.add(words, fields)
    if draft:
        yield draft.finish()


@dataclass
class _Draft:
    source: Source
    parts: list[str] = field(default_factory=list)
    size: int = 0
    tokens: list[Span] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    sentences: list[Span] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    discontinuous: int = 0

    def add(self, words: Sequence[_Word], fields: Sequence[str]) -> None:
        spans = []
        for word in words:
            spans.append((self.size, self.size + len(word.form)))
            self.parts.append(word.form + ("\n" if word is words[-1] else " " * word.spaced))
            self.size += len(self.parts[-1])
        if self.size > MAX_DOCUMENT_CHARACTERS:
            raise too_large(self.source.place)
        self.tokens += spans
        self.tags += [word.tag for word in words]
        self.sentences.append((spans[0][0], spans[-1][1]))
        is_parsed = all(word.parent != _UNPARSED for word in words)
        for first, stop, label, *_ in [*_tagged(words), *self._bracketed(words, fields)]:
            outward = (at for at in range(first, stop) if not first <= words[at].parent < stop)
            head = spans[next(outward, first)] if is_parsed else None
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
        """In words. "(7-person-..." opens a mention, and "7)" closes the newest one of that id."""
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
                    self.discontinuous += part[1] == "1"
                elif "".join(values[column : column + 1]):
                    yield Mention(first, index + 1, values[column])
                else:
                    word.source.note("mentions without a type, left out", word.form)
        for name, opened in waiting.items():
            for first, _ in opened:
                raise words[first].source.error(
                    f"the mention {name} is not closed in its sentence."
                )


def _tagged(words: Sequence[_Word]) -> Iterator[Mention]:
    for key in _TAG_KEYS:
        if any(TAG.fullmatch(word.misc.get(key, "")) for word in words):
            tags = [name_tag(word.misc.get(key, "O"), word.source) for word in words]
            yield from decode_tags(tags, words[0].source)


def _sentences(text: Text, reading: Reading) -> Iterator[tuple[dict[str, str], list[_Word]]]:
    comments: dict[str, str] = {}
    words: list[_Word] = []
    early: list[re.Match[str]] = []  # Brackets that wait for the next word.
    joined, spelled, spaced_after = range(0), "", True  # Of the newest range row, such as "We'll".
    for number, line in text.lines():
        line, source = line.strip(" \t\ufeff"), Source(f"{text.name}:{number}", "", reading)
        if not line or line.startswith("#"):
            if words and not line:
                yield comments, words
                comments, words, joined = {}, [], range(0)
            if found := _COMMENT.match(line):
                comments[found[1]] = found[2].strip()
            continue
        row = _cells(line)
        if len(row) != COLUMNS or not (index := _ID.fullmatch(row[0])):
            raise source.error(
                f"CoNLL-U has a number and {COLUMNS - 1} more columns, not {brief(line)}."
            )
        pairs = (item.partition("=") for item in row[9].split("|"))
        misc = {key.lower(): value for key, _, value in pairs}
        spaced = misc.get("spaceafter") != "No"
        brackets = list(_BRACKET.finditer(misc.get("entity", "")))
        if index[2] == "-":
            joined, spaced_after = range(int(index[1]), int(index[3]) + 1), spaced
            spelled = row[1]
        elif index[2]:  # An empty node is no word, but a bracket may stand on it.
            for found in brackets:
                if found["alone"] or (found["closed"] and (early or not words)):
                    source.note("mentions of empty nodes alone, left out", found[0])
                    early = early if found["alone"] else early[:-1]
                else:
                    (early if found["opened"] else words[-1].brackets).append(found)
        else:
            parent = int(row[6]) - 1 if row[6].isdecimal() and len(row[6]) < 10 else _UNPARSED
            tag = row[4] if row[3] == "_" else row[3]
            words.append(_Word(row[1], tag, parent, misc, source, spaced, early + brackets))
            early = []
            if joined and int(index[1]) == joined[-1]:
                # Words that spell their range stay joined. Others ("de el" for "del") stand apart.
                parts = words[-len(joined) :]
                is_spelled = "".join(part.form for part in parts) == spelled
                for part in parts:
                    part.spaced = spaced_after if part is parts[-1] else not is_spelled
    if words:
        yield comments, words


def _cells(line: str) -> list[str]:
    return [cell.strip(" ") for cell in line.strip().split("\t")] if "\t" in line else line.split()
