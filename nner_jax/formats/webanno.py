"""Reads WebAnno TSV 3, which INCEpTION writes too. A file is one document."""

import re
from collections.abc import Iterator

from nner_jax.document import Document
from nner_jax.errors import brief
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, too_large
from nner_jax.formats.text_stream import Text

SIGNATURE = "#FORMAT=WebAnno TSV 3"
_ROW = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d{1,9})-(\d{1,9})\t([^\t]*)\t?(.*)")
_STACKED = re.compile(r"(?:\\.|[^\\|])+")
_NUMBERED = re.compile(r"(.*)\[(\d+)\]")
_GRAMMAR: tuple[str, ...] = (
    "POS",
    "Lemma",
    "Stem",
    "MorphologicalFeatures",
    "Chunk",
    "SurfaceForm",
    "Token",
)
_GRAMMAR += ("SemPred", "SemArg", "SofaChangeAnnotation")
_LABEL_FEATURES = ("value", "label", "type", "category", "tag", "entity")


def read_webanno(text: Text, reading: Reading) -> Iterator[Document]:
    layers: dict[int, str] = {}  # By the column of its labels: the label of a layer without one.
    spans: dict[object, Mention] = {}
    parts, size, width, sentence = [], 0, 0, ""
    for number, line in text.lines():
        source = Source(f"{text.name}:{number}", re.sub(r"(?i)\.tsv$", "", text.path), reading)
        if line.startswith("#T_SP="):
            name, *features = filter(None, line.removeprefix("#T_SP=").strip().split("|"))
            layers |= _layer(name.rpartition(".")[2], features, width, source)
            width += max(len(features), 1)
        if line.startswith("#") or not line.strip():
            continue
        if not (row := _ROW.fullmatch(line)) or len(cells := row[6].split("\t")) < width:
            raise source.error(f"{brief(line)} is no token with {width} column(s) of annotations.")
        start, end = int(row[3]), int(row[4])
        if end > MAX_DOCUMENT_CHARACTERS:
            raise too_large(source.place)
        if not row[2]:  # Otherwise it is part of the token before.
            token = _unescaped(row[5])
            if start < size or len(token.encode("utf-16-le")) != 2 * (end - start):
                raise source.error(f"the offsets {start}-{end} do not fit {brief(token)} here.")
            parts += [(" " if row[1] == sentence else "\n") * (start - size), token]
            size, sentence = end, row[1]
        for column, default in layers.items():
            for value in _STACKED.findall(cells[column].strip()):
                numbered = _NUMBERED.fullmatch(value)
                label, index = numbered.groups() if numbered else (value, "")
                label = default if label == "*" else label
                if not label:
                    source.note("spans without a label, left out", row[5])
                elif label != "_":
                    key = (column, index) if index else (column, number, label)
                    begun = spans.get(key, Mention(start, end, _unescaped(label)))
                    spans[key] = begun._replace(end=max(end, begun.end))
    if parts:
        yield from_text(
            "".join(parts), spans.values(), source._replace(place=text.name).counting("utf16")
        )


def _layer(name: str, features: list[str], first_column: int, source: Source) -> dict[int, str]:
    if name in _GRAMMAR:
        source.note("layers that hold no entities, passed over", name)
        return {}
    own = [x for x in features if "." not in x and not x.startswith("ROLE_") and x != "identifier"]
    chosen = [x for x in own if x.lower() in _LABEL_FEATURES] or own
    if not chosen:
        return {first_column: name}
    source.reading.recognised.add(f'labels in "{chosen[0]}" of the layer {name}')
    return {first_column + features.index(chosen[0]): ""}


def _unescaped(value: str) -> str:
    return re.sub(r"\\(.)", lambda c: {"t": "\t", "n": "\n", "r": "\r"}.get(c[1], c[1]), value)
