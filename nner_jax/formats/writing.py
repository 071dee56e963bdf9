"""Chooses the format of an output, and writes documents in it."""

import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import PurePath

from nner_jax.document import Document
from nner_jax.errors import InputError, brief, suggest
from nner_jax.files import open_output
from nner_jax.formats import jsonl
from nner_jax.formats.corpus_writing import write_brat, write_columns
from nner_jax.formats.fields import Record
from nner_jax.formats.table_writing import entity_rows, write_delimited, write_parquet
from nner_jax.formats.tool_writing import doccano_record, label_studio_task
from nner_jax.nesting import depth
from nner_jax.notes import Notes

# The formats that a file's name may hold. The first is the default.
_ENDINGS: dict[str, Sequence[str]] = {
    "jsonl": ("jsonl", "doccano"),
    "json": ("jsonl", "labelstudio", "doccano"),
    "csv": ("csv",),
    "tsv": ("tsv", "columns"),
    "parquet": ("parquet",),
    **dict.fromkeys(("conll", "iob2", "bio"), ("columns",)),
    **dict.fromkeys(("html", "htm"), ("html",)),
    **dict.fromkeys(("xlsx", "xls", "ods", "xml", "spacy", "conllu", "ann", "pdf", "zip"), ()),
}


def format_of(output: str, to: str | None) -> str:
    """The format to write, which the output's name never contradicts. The caller writes "html"."""
    known = [*WRITERS, "html"]
    if to is not None and to not in known:
        raise InputError(f"unknown format to write, {brief(to)}. {suggest(to, known)}")
    ending = PurePath(output.lower().removesuffix(".gz")).suffix[1:]
    allowed = _ENDINGS.get(ending, known)
    if not allowed:
        raise InputError(f"{output}: no .{ending} file is written. Use .jsonl, .csv or .parquet.")
    if to not in (None, *allowed):
        raise InputError(f"{output}: a .{ending} file cannot hold --to={to}. Change either.")
    if (to or allowed[0]) == "parquet" and output.endswith(".gz"):
        raise InputError(f"{output}: Parquet compresses itself. Leave out .gz.")
    return to or allowed[0]


def write_documents(documents: Iterable[Document], output: str, to: str, notes: Notes) -> None:
    """`notes` learns what the format cannot hold."""
    WRITERS[to](documents, output, notes)


def _write_lines(documents: Iterable[Document], output: str, notes: Notes) -> None:
    with open_output(output) as stream:
        stream.writelines(jsonl.to_line(jsonl.to_record(document)) for document in documents)


def _write_doccano(documents: Iterable[Document], output: str, notes: Notes) -> None:
    """Its import needs the same keys in every record, and only the end shows them all."""
    keys: Record = {}
    with open_output(output) as stream, tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        for document in documents:
            keys |= dict.fromkeys(record := doccano_record(document))
            print(json.dumps(record), file=spool)
            if depth(document.entities) > 1:
                kind = "documents with nested entities, for which doccano must allow overlapping"
                notes.lose(kind, str(document.id))
        spool.seek(0)
        stream.writelines(jsonl.to_line(keys | json.loads(line)) for line in spool)


def _write_tasks(documents: Iterable[Document], output: str, notes: Notes) -> None:
    with open_output(output) as stream:
        stream.write("[\n")
        for number, document in enumerate(documents):
            stream.write("," * bool(number) + jsonl.to_line(label_studio_task(document)))
        stream.write("]\n")


def _write_table(delimiter: str, documents: Iterable[Document], output: str, notes: Notes) -> None:
    with open_output(output) as stream:
        stream.write("\ufeff" * output.lower().endswith(".csv"))  # Or Excel would not take UTF-8.
        write_delimited(entity_rows(documents, notes), stream, delimiter)


WRITERS: dict[str, Callable[[Iterable[Document], str, Notes], None]] = {
    "jsonl": _write_lines,
    "brat": write_brat,
    "columns": write_columns,
    "csv": partial(_write_table, ","),
    "tsv": partial(_write_table, "\t"),
    "parquet": write_parquet,
    "labelstudio": _write_tasks,
    "doccano": _write_doccano,
}
