"""Gives each file to its reader: by content, or for standoff pairs by their names."""

import re
from collections.abc import Callable, Iterator, Sequence

from nner_jax.document import Document
from nner_jax.errors import InputError, brief, suggest
from nner_jax.files import PathLike
from nner_jax.formats import ace, brat, columns, conllu, mention_lines, plain, records
from nner_jax.formats.genia_xml import read_genia
from nner_jax.formats.inputs import PAIRS, File, find_files
from nner_jax.formats.reading import Reading, flag
from nner_jax.formats.text_stream import Text

PLAIN_TEXT = "files in no annotation format, read as plain text"

_READERS: dict[str, Callable[[Text, Reading], Iterator[Document]]] = {
    **dict.fromkeys(records.DIALECTS, records.read_records),
    "columns": columns.read_columns,
    "conllu": conllu.read_conllu,
    "mentions": mention_lines.read_mention_lines,
    "genia": read_genia,
    "text": plain.read_text,
    "lines": plain.read_lines,
}
_PAIR_READERS = {"brat": brat.read_brat, "ace": ace.read_ace}
FORMATS = (*_READERS, *_PAIR_READERS)
_NO_DATA = re.compile(
    r"(.*/)?((readme|licen[cs]e)(\.\w+)?|.*\.(conf|dtd|css|html)|thumbs\.db|desktop\.ini)", re.I
)


def read_path(source: PathLike, reading: Reading) -> Iterator[Document]:
    """The documents of a file, a folder, a tar archive or "-", lazily."""
    if reading.format and reading.format not in FORMATS:
        advice = suggest(reading.format, FORMATS)
        raise InputError(f"unknown format {brief(reading.format)}. {advice}")
    files = find_files(source)
    if not files:
        raise InputError(f"{source}: it holds no files.")
    return read_files(files, reading)


def read_files(files: Sequence[File], reading: Reading) -> Iterator[Document]:
    by_path: dict[str, File] = {}
    for file in files:
        if (twin := by_path.setdefault(file.path, file)) is not file:
            raise InputError(f"{file.name}: {twin.name} has the same name. Remove one of them.")
    pairs = {
        file.path.removesuffix(annotation) + text: (name, file)
        for name, (text, annotation) in PAIRS.items()
        for file in files
        if file.path.endswith(annotation) and reading.format in ("", name)
    }
    for path, (_, annotations) in pairs.items():
        if path not in by_path:
            raise InputError(f"{annotations.name}: its text, {path}, is missing.")
    standoff = {file.path for _, file in pairs.values()}
    for file in files:
        if file.path in pairs:
            name, annotations = pairs[file.path]
            reading.formats_found.add(name)
            text = Text(file, reading.encoding)
            yield _PAIR_READERS[name](text, Text(annotations, reading.encoding), reading)
        elif file.path in standoff:
            continue
        elif len(files) > 1 and (_NO_DATA.fullmatch(file.path) or (pairs and reading.gold)):
            reading.notes.add(
                "files that hold no annotated documents, skipped", file.name, loses_document=True
            )
        else:
            text = Text(file, reading.encoding, f"{file.path}:" if len(files) > 1 else "")
            yield from _read_one(text, reading)


def _read_one(text: Text, reading: Reading) -> Iterator[Document]:
    name = reading.format or _detect(text)
    if name in PAIRS:
        raise InputError(f"{text.name}: {name} needs a pair of files, {' and '.join(PAIRS[name])}.")
    if name == "text" and not reading.format:
        if reading.gold:
            raise InputError(
                f"{text.name}: {'no known annotation format' if text.head else 'it is empty'}. "
                f"See docs/formats.md, or name it for a precise error: {flag('format', 'columns')}."
            )
        reading.notes.add(PLAIN_TEXT, text.name)
    if name not in records.DIALECTS:  # Each JSON record tells its own.
        reading.formats_found.add(name)
    return _READERS[name](text, reading)


def _detect(text: Text) -> str:
    if conllu.looks_like_conllu(text.head_lines()):
        return "conllu"
    if columns.looks_like_columns(text.head_lines()):  # First, since a token may be a bracket.
        return "columns"
    if re.match(r'\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$', text.head) or text.path.endswith(
        (".json", ".jsonl", ".jsonlines", ".ndjson")
    ):
        return "jsonl"
    if re.match(r"\s*<", text.head) and "<sentence>" in text.head and "<article>" in text.head:
        return "genia"
    if mention_lines.looks_like_mention_lines(text.head_lines()):
        return "mentions"
    return "text"
