"""Reads WebAnno TSV 3, which INCEpTION writes too. A file is one document."""

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from nner_jax.core.document import Document
from nner_jax.core.errors import brief
from nner_jax.formats.checks import Source, from_text, passed_over
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, too_large
from nner_jax.formats.streams.text import Text

SIGNATURE = "#FORMAT=WebAnno TSV 3"
_ROW = re.compile(
    r"(?P<sentence>\d+)-\d+(?P<part>\.\d+)?\t(?P<start>\d{1,9})-(?P<end>\d{1,9})"
    r"\t(?P<token>[^\t]*)\t?(?P<cells>.*)"
)
_STACKED = re.compile(r"(?:\\.|[^\\|])+")
_SLOT = re.compile(r"(\|ROLE_[^|]*+)(?!\|[^|]*\.)")
_SOURCE_TOKEN = re.compile(r"\d+-\d+")
_NUMBERED = re.compile(r"(.*)\[(\d+)\]")
GRAMMAR = frozenset(
    """Chunk Lemma MorphologicalFeatures POS Paragraph SemArg SemPred Sentence SofaChangeAnnotation
    Stem SurfaceForm Token""".split()
)
_LABEL_FEATURES = ("value", "label", "type", "category", "tag", "entity")


class _Layer(NamedTuple):
    """Where the rows hold a layer of entities."""

    label_column: int
    id_column: int | None
    default_label: str  # Its name, if it has no feature for labels.


class _Draft:
    """The document, as its lines come."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.spans: dict[Hashable, Mention] = {}
        self._layers: list[_Layer] = []
        self._relation_columns: list[int] = []  # Counted from a row's end, once all are declared.
        self._width = 0  # The columns of annotations.
        self._size = 0
        self._sentence = ""

    def declare_layer(self, declaration: str, source: Source) -> None:
        # A slot takes a column for its roles and one for its targets, which may have no name.
        type_name, *features = filter(None, _SLOT.sub(r"\1|.", declaration).split("|"))
        name = type_name.rpartition(".")[2]
        first = self._width
        self._width += max(len(features), 1)
        if name in GRAMMAR:
            source.note("layers that hold no entities, passed over", name)
            return
        id_column = first + features.index("identifier") if "identifier" in features else None
        if chosen := label_feature(name, features, source):
            self._layers.append(_Layer(first + features.index(chosen), id_column, ""))
        else:
            self._layers.append(_Layer(first, id_column, name))

    def declare_relations(self, declaration: str) -> None:
        """Their columns follow all others. A layer's last column has the source of each."""
        width = len(declaration.strip("|").split("|")) - 1
        self._relation_columns = [column - width for column in self._relation_columns] + [-1]

    def add_row(self, line: str, source: Source) -> None:
        row = _ROW.fullmatch(line)
        cells = row["cells"].split("\t") if row else []
        if not row or len(cells) < self._width:
            raise source.error(
                f"{brief(line)} is no token with {self._width} column(s) of annotations."
            )
        if int(row["end"]) > MAX_DOCUMENT_CHARACTERS:
            raise too_large(source.place)
        if not row["part"]:  # Otherwise it is part of the token before.
            self._add_token(row, source)
        for layer in self._layers:
            self._add_annotations(layer, row, cells, source)
        filled = row["cells"].rstrip().split("\t")
        for column in self._relation_columns:
            for _ in _SOURCE_TOKEN.findall("".join(filled[column:][:1])):
                source.note(passed_over("relation"))

    def _add_token(self, row: re.Match[str], source: Source) -> None:
        start, end = int(row["start"]), int(row["end"])
        token = _unescaped(row["token"])
        if start < self._size or len(token.encode("utf-16-le")) != 2 * (end - start):
            raise source.error(f"the offsets {start}-{end} do not fit {brief(token)} here.")
        gap = " " if row["sentence"] == self._sentence else "\n"
        self.parts += [gap * (start - self._size), token]
        self._size = end
        self._sentence = row["sentence"]

    def _add_annotations(
        self, layer: _Layer, row: re.Match[str], cells: Sequence[str], source: Source
    ) -> None:
        """The tokens of one span share its number, as in "PER[3]"."""
        start, end = int(row["start"]), int(row["end"])
        values = _STACKED.findall(cells[layer.label_column].strip())
        ids = [] if layer.id_column is None else _STACKED.findall(cells[layer.id_column].strip())
        for value, kb_id in zip_longest(values, ids[: len(values)], fillvalue="*"):
            numbered = _NUMBERED.fullmatch(value)
            label, number = numbered.groups() if numbered else (value, "")
            label = layer.default_label if label == "*" else label
            if not label:
                source.note("spans without a label, left out", row["token"])
            elif label != "_":
                key = (layer, number) if number else (layer, source.place, label)
                kb_id = _unescaped(re.sub(r"^[*_]?(\[\d+\])?$|\[\d+\]$", "", kb_id))
                begun = self.spans.get(key, Mention(start, end, _unescaped(label), kb_id=kb_id))
                self.spans[key] = begun._replace(end=max(end, begun.end))


def read_webanno(text: Text, reading: Reading) -> Iterator[Document]:
    source = Source(text.name, re.sub(r"(?i)\.tsv$", "", text.path), reading)
    draft = _Draft()
    for number, line in text.lines():
        of_line = source._replace(place=f"{text.name}:{number}")
        if line.startswith("#T_SP="):
            draft.declare_layer(line.removeprefix("#T_SP=").strip(), of_line)
        elif line.startswith("#T_RL="):
            draft.declare_relations(line.strip())
        elif line.strip() and not line.startswith("#"):
            draft.add_row(line, of_line)
    mentions = []
    for span in draft.spans.values():
        if span.start == span.end:
            source.note("spans of no width, left out", span.label)
        else:
            mentions.append(span)
    if draft.parts:
        yield from_text("".join(draft.parts), mentions, source.counting("utf16"))


def label_feature(layer: str, features: Sequence[str], source: Source) -> str:
    """The feature that holds a layer's labels; or "", and its name is the label."""
    plain = [
        feature
        for feature in features
        if "." not in feature and not feature.startswith("ROLE_") and feature != "identifier"
    ]
    if not plain:
        return ""
    chosen = next((feature for feature in plain if feature.lower() in _LABEL_FEATURES), plain[0])
    source.reading.recognised.add(f'labels in "{chosen}" of the layer {layer}')
    return chosen


def _unescaped(value: str) -> str:
    controls = {"t": "\t", "n": "\n", "r": "\r"}
    return re.sub(r"\\(.)", lambda found: controls.get(found[1], found[1]), value)
