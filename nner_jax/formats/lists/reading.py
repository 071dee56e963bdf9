"""Gives each file of a list of names to its reader."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief
from nner_jax.formats.detection import read_files
from nner_jax.formats.lists import obo
from nner_jax.formats.lists.lines import has_a_name_a_line, lines_as_rows
from nner_jax.formats.lists.listed import ListedName
from nner_jax.formats.lists.records import names_in_values
from nner_jax.formats.lists.tables import names_in_table
from nner_jax.formats.readers.parquet import parquet_records
from nner_jax.formats.readers.pubtator import looks_like_pubtator
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.excel import excel_rows, is_excel
from nner_jax.formats.streams.files import File
from nner_jax.formats.streams.inputs import find_files
from nner_jax.formats.streams.json_values import json_records
from nner_jax.formats.streams.rows import delimited_rows
from nner_jax.formats.streams.text import Text
from nner_jax.formats.streams.xml import root_of
from nner_jax.formats.tags import UNTYPED

_JSON = re.compile(r'\s*(\[\s*)*(\{\s*["}]|\[\s*["\]])')
_SPANS = re.compile(
    r'"(entities|spans|passages|annotations|ents)"\s*:\s*\[\s*(\]|\{\s*"\w+"|\[\s*\d)'
)
_TEXT = re.compile(r'"(text|passages)"\s*:')


def is_in_memory(source: object) -> bool:
    """Whether it is a mapping, a data frame or annotated documents."""
    if isinstance(source, list | tuple):
        return bool(source) and all(isinstance(item, Document) for item in source)
    return isinstance(source, Mapping) or hasattr(source, "columns")


def read_names(source: Any, reading: Reading, argument: str = "names") -> Iterator[ListedName]:
    """The names of a file, a folder, or a list in memory. `argument` is for messages."""
    if is_in_memory(source):
        return _in_memory(source, argument, reading)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"{argument} is {brief(source)}, but must be a path, a mapping or a table."
        )
    files = find_files(source)
    if any(file.path.endswith((".ann", ".a1")) for file in files):
        return _annotated(files, reading)
    return chain.from_iterable(_in_file(file, reading) for file in files)


def _in_memory(source: Any, place: str, reading: Reading) -> Iterator[ListedName]:
    if isinstance(source, list | tuple):
        return _mentions(source)
    if isinstance(source, Mapping):
        return names_in_values([(place, source)], place, UNTYPED, reading)
    keys = list(source.columns)
    rows = zip(*(source[key] for key in keys), strict=True)
    records = (
        (f"{place}, row {number}", dict(zip(keys, row, strict=True)))
        for number, row in enumerate(rows, start=1)
    )
    return names_in_values(records, place, UNTYPED, reading, are_entries=True)


def _in_file(file: File, reading: Reading) -> Iterator[ListedName]:
    label = file.path.rpartition("/")[2].rsplit(".", 1)[0]
    if is_excel(file):
        reading.formats_found.add("excel")
        return names_in_table(excel_rows(file, reading), file.name, label, reading)
    if file.path.lower().endswith(".parquet"):
        reading.formats_found.add("parquet")
        return names_in_values(parquet_records(file), file.name, label, reading, are_entries=True)
    text = Text(file, reading.encoding)
    if obo.SIGNATURE.match(text.head) or file.path.lower().endswith(".obo"):
        reading.formats_found.add("obo")
        return obo.read_obo(text, label, reading)
    if _is_annotated(text):
        return _annotated([file], reading)
    if root_of(text.head):
        raise InputError(f"{file.name}: it is XML or OWL. Save the names as a table, or as OBO.")
    if _JSON.match(text.head) or file.path.lower().endswith((".json", ".jsonl")):
        reading.formats_found.add("json")
        return names_in_values(json_records(text, lambda *_: False), file.name, label, reading)
    if has_a_name_a_line(text):
        reading.formats_found.add("a name a line")
        return names_in_table(lines_as_rows(text), file.name, label, reading)
    reading.formats_found.add("table")
    return names_in_table(delimited_rows(text), file.name, label, reading)


def _is_annotated(text: Text) -> bool:
    if _JSON.match(text.head):
        return bool(_TEXT.search(text.head) and _SPANS.search(text.head))
    return root_of(text.head) in ("collection", "XMI") or looks_like_pubtator(text.head_lines())


def _annotated(files: list[File], reading: Reading) -> Iterator[ListedName]:
    return _mentions(read_files(files, replace(reading, purpose="gold")))


def _mentions(documents: Iterable[Document]) -> Iterator[ListedName]:
    for document in documents:
        for entity in document.entities:
            yield ListedName(entity.text, entity.label, entity.kb_id, is_mention=True)
