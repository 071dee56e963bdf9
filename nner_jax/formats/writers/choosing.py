"""Chooses the format of an output, and writes documents in it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import PurePath

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief, suggest
from nner_jax.core.notes import Notes
from nner_jax.formats import jsonl
from nner_jax.formats.writers.brat import write_brat
from nner_jax.formats.writers.columns import write_columns
from nner_jax.formats.writers.counts import write_counts
from nner_jax.formats.writers.entity_tables import write_entities
from nner_jax.formats.writers.tools import write_doccano, write_label_studio
from nner_jax.system.atomic import open_output

# The formats that a file's name may hold. The first is the default.
_ENDINGS: dict[str, Sequence[str]] = {
    "jsonl": ("jsonl", "doccano"),
    "json": ("jsonl", "labelstudio", "doccano"),
    "csv": ("csv", "counts"),
    "tsv": ("tsv", "columns", "counts"),
    "parquet": ("parquet", "counts"),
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


WRITERS: dict[str, Callable[[Iterable[Document], str, Notes], None]] = {
    "jsonl": _write_lines,
    "brat": write_brat,
    "columns": write_columns,
    **{kind: partial(write_entities, kind) for kind in ("csv", "tsv", "parquet")},
    "counts": write_counts,
    "labelstudio": write_label_studio,
    "doccano": write_doccano,
}
