"""Reads WebAnno TSV 3, which INCEpTION writes too. A file is one document."""

import re
from collections.abc import Iterator, Sequence

from nner_jax.document import Document
from nner_jax.errors import brief
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, too_large
from nner_jax.formats.text_stream import Text

SIGNATURE = "#FORMAT=WebAnno TSV 3"
_ROW = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d{1,9})-(\d{1,9})\t([^\t]*)\t?(.*)")
_STACKED = re.compile(r"(?:\\.|[^\\|])+")
_SLOT = re.compile(r"(\|ROLE_[^|]*+)(?!\|[^|]*\.)")
_NUMBERED = re.compile(r"(.*)\[(\d+)\]")
GRAMMAR = frozenset(
    """Chunk Lemma MorphologicalFeatures POS Paragraph SemArg SemPred Sentence SofaChangeAnnotation
    Stem SurfaceForm Token""".split()
)
_LABEL_FEATURES = ("value", "label", "type", "category", "tag", "entity")


def read_webanno(text: Text, reading: Reading) -> Iterator[Document]:
    # By the column of its labels: the label of a layer without one, and the column of its ids.
    layers: dict[int, tuple[str, int | None]] = {}
    spans: dict[object, Mention] = {}
    parts, size, width, sentence = [], 0, 0, ""
    for number, line in text.lines():
        source = Source(f"{text.name}:{number}", re.sub(r"(?i)\.tsv$", "", text.path), reading)
        if line.startswith("#T_SP="):
            # A slot takes a column for its roles and one for its targets, which may have no name.
            listed = _SLOT.sub(r"\1|.", line.removeprefix("#T_SP=").strip())
            name, *features = filter(None, listed.split("|"))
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
        for column, (default, id_column) in layers.items():
            ids = _STACKED.findall("" if id_column is None else cells[id_column].strip())
            values = _STACKED.findall(cells[column].strip())
            for value, kb_id in zip(values, ids + ["*"] * len(values), strict=False):
                kb_id = _unescaped(re.sub(r"^[*_]?(\[\d+\])?$|\[\d+\]$", "", kb_id))
                numbered = _NUMBERED.fullmatch(value)
                label, index = numbered.groups() if numbered else (value, "")
                label = default if label == "*" else label
                if not label:
                    source.note("spans without a label, left out", row[5])
                elif label != "_":
                    key = (column, index) if index else (column, number, label)
                    begun = spans.get(key, Mention(start, end, _unescaped(label), kb_id=kb_id))
                    spans[key] = begun._replace(end=max(end, begun.end))
    for empty in [key for key, span in spans.items() if span.start == span.end]:
        source._replace(place=text.name).note("spans of no width, left out", spans.pop(empty).label)
    if parts:
        yield from_text(
            "".join(parts), spans.values(), source._replace(place=text.name).counting("utf16")
        )


def _layer(
    name: str, features: list[str], first_column: int, source: Source
) -> dict[int, tuple[str, int | None]]:
    if name in GRAMMAR:
        source.note("layers that hold no entities, passed over", name)
        return {}
    chosen = label_feature(name, features, source)
    ids = first_column + features.index("identifier") if "identifier" in features else None
    if not chosen:
        return {first_column: (name, ids)}
    return {first_column + features.index(chosen): ("", ids)}


def label_feature(layer: str, features: Sequence[str], source: Source) -> str:
    """The feature that holds a layer's labels; or "", and its name is the label."""
    own = [x for x in features if "." not in x and not x.startswith("ROLE_") and x != "identifier"]
    for feature in [x for x in own if x.lower() in _LABEL_FEATURES] or own:
        source.reading.recognised.add(f'labels in "{feature}" of the layer {layer}')
        return feature
    return ""


def _unescaped(value: str) -> str:
    return re.sub(r"\\(.)", lambda c: {"t": "\t", "n": "\n", "r": "\r"}.get(c[1], c[1]), value)
