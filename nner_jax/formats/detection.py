"""Gives each file to its reader: by content, or for standoff pairs and tables by their names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, product, repeat

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief, suggest
from nner_jax.formats import jsonl, records
from nner_jax.formats.readers import (
    ace,
    articles,
    bioc,
    brat,
    columns,
    conllu,
    docbin,
    genia,
    mention_lines,
    parquet,
    plain,
    pubtator,
    tables,
    tagged_lines,
    uima,
    webanno,
)
from nner_jax.formats.reading import Reading, flag
from nner_jax.formats.records import Copy, join_copies
from nner_jax.formats.sniffing import format_by_content
from nner_jax.formats.streams.files import File
from nner_jax.formats.streams.inputs import PAIRS, find_files
from nner_jax.formats.streams.text import Text
from nner_jax.system.paths import PathLike

PLAIN_TEXT = "files in no annotation format, read as plain text"
Found = Iterator[Document | Copy]
FoundInFiles = Iterator[tuple[str, Document | Copy]]  # Each after the name of its file.

_READERS: dict[str, Callable[[Text, Reading], Found]] = {
    **dict.fromkeys(records.TOOLS, records.read_json),
    "table": tables.read_table,
    "columns": columns.read_columns,
    "iob": tagged_lines.read_tagged_lines,
    "conllu": conllu.read_conllu,
    "webanno": webanno.read_webanno,
    "mentions": mention_lines.read_mention_lines,
    "pubtator": pubtator.read_pubtator,
    "bioc": bioc.read_bioc,
    "genia": genia.read_genia,
    "xmi": uima.read_xmi,
    "cas": uima.read_cas_json,
    "pubmed": articles.read_pubmed,
    "medline": articles.read_medline,
    "jats": articles.read_jats,
    "text": plain.read_text,
    "lines": plain.read_lines,
}
_PAIR_READERS = {"brat": brat.read_brat, "ace": ace.read_ace}
_BINARY_READERS: dict[str, Callable[[File, Reading, str], Found]] = {
    "parquet": parquet.read_parquet,
    "excel": tables.read_excel,
    "docbin": docbin.read_docbin,
}
FORMATS = (*_READERS, *_PAIR_READERS, *_BINARY_READERS)
_BINARY_ENDINGS = {"parquet": "parquet", "spacy": "docbin", "xlsx": "excel", "xlsm": "excel"}
_NO_DATA = re.compile(
    r"(.*/)?((readme|licen[cs]e)(\.\w+)?|.*\.(conf|dtd|css|html)|thumbs\.db|desktop\.ini"
    r"|typesystem\.xml|initial_cas\..*)",
    re.I,
)
_UNANNOTATED = ("pubmed", "medline", "jats")


def read_path(source: PathLike, reading: Reading) -> Iterator[Document]:
    """The documents of a file, a folder, an archive or "-", lazily."""
    return (document for _, document in read_paths_with_origins([source], reading))


def read_paths_with_origins(
    sources: Sequence[PathLike], reading: Reading
) -> Iterator[tuple[str, Document]]:
    """Each document after the name of its file."""
    if reading.format and reading.format not in FORMATS:
        advice = suggest(reading.format, FORMATS)
        raise InputError(f"unknown format {brief(reading.format)}. {advice}")
    groups = [find_files(source) for source in sources]
    for source, files in zip(sources, groups, strict=True):
        if not files:
            raise InputError(f"{source}: it holds no files.")
    found = (
        _never_nothing(_read(files, reading, has_siblings=len(groups) > 1), source, reading)
        for source, files in zip(sources, groups, strict=True)
    )
    return join_copies(chain.from_iterable(found))


def read_files(files: Sequence[File], reading: Reading) -> Iterator[Document]:
    return (document for _, document in join_copies(_read(files, reading, has_siblings=False)))


def _never_nothing(found: FoundInFiles, source: PathLike, reading: Reading) -> FoundInFiles:
    """An input without a document is an error, which says what was passed over."""
    before = reading.notes.counts.copy()
    first = next(found, None)
    if first is None:
        passed_over = [reading.notes.summary(kind) for kind in reading.notes.counts - before]
        formats = ", ".join(sorted(reading.formats_found))
        cause = "; ".join(passed_over) or f"it holds nothing that is read as {formats or 'such'}"
        raise InputError(f"{source}: no document was read from it: {cause}.")
    yield first
    yield from found


def _read(files: Sequence[File], reading: Reading, has_siblings: bool) -> FoundInFiles:
    """The files of one path. `has_siblings` says that the user gave other paths too."""
    files = _annotated_part(files, reading)
    pairs = _pairs(files, reading)
    paired = {file.path for annotations in pairs.values() for file in annotations}
    for file in files:
        id_prefix = f"{file.path}:" if len(files) > 1 else ""
        if has_siblings:
            id_prefix = f"{file.name}:"
        if file.path in pairs:
            yield file.name, _read_pair(file, pairs[file.path], reading)
        elif file.path in paired:
            continue
        elif len(files) > 1 and (_NO_DATA.fullmatch(file.path) or (pairs and reading.gold)):
            reading.notes.lose("files that hold no annotated documents, skipped", file.name)
        else:
            yield from zip(repeat(file.name), _read_one(file, reading, id_prefix))


def _annotated_part(files: Sequence[File], reading: Reading) -> Sequence[File]:
    """Of a whole INCEpTION project, the curated documents, or else the annotators'."""
    for project in files:
        if not re.fullmatch(r"(.*/)?exportedproject\d*\.json", project.path):
            continue
        for folder in ("curation/", "annotation/"):
            prefix = project.path.rpartition("exported")[0] + folder
            if in_folder := [file for file in files if file.path.startswith(prefix)]:
                reading.notes.lose(f"projects of which only {folder} is read", project.name)
                return in_folder
    return files


def _pairs(files: Sequence[File], reading: Reading) -> dict[str, list[File]]:
    """The standoff annotations of each text that has some, by the text's path."""
    by_path: dict[str, File] = {}
    for file in files:
        if twin := by_path.get(file.path):
            raise InputError(f"{file.name}: {twin.name} has the same name. Remove one of them.")
        by_path[file.path] = file
    pairs = defaultdict(list)
    for name, (text_ending, *endings) in PAIRS.items():
        if reading.format not in ("", name):
            continue
        for ending, file in product(endings, files):
            if file.path.endswith(ending):
                path = file.path.removesuffix(ending) + text_ending
                if path not in by_path:
                    raise InputError(f"{file.name}: its text, {path}, is missing.")
                pairs[path].append(file)
    return pairs


def _read_pair(file: File, annotations: Sequence[File], reading: Reading) -> Document:
    name = next(name for name, endings in PAIRS.items() if file.path.endswith(endings[0]))
    reading.formats_found.add(name)
    text = Text(file, reading.encoding)
    standoff = [Text(part, reading.encoding) for part in annotations]
    return _PAIR_READERS[name](text, standoff, reading)


def _read_one(file: File, reading: Reading, id_prefix: str) -> Found:
    name = reading.format or _BINARY_ENDINGS.get(file.path.lower().rpartition(".")[2], "")
    if name in _BINARY_READERS:
        return _BINARY_READERS[name](file, reading, id_prefix)
    text = Text(file, reading.encoding, id_prefix)
    if reading.purpose == "predictions" and jsonl.WRITTEN.match(text.head):
        # The flags are meant for the gold, or for another tool's file: `predict` wrote this one.
        reading = Reading(purpose=reading.purpose, notes=reading.notes)
        name = "jsonl"
        if file.path != "stdin":
            text = Text(file, "", id_prefix)
    name = name or format_by_content(text, reading)
    _check_fitness(name, text, reading)
    if name not in records.TOOLS:  # Each JSON record tells its own.
        reading.formats_found.add(name)
    return _READERS[name](text, reading)


def _check_fitness(name: str, text: Text, reading: Reading) -> None:
    """Refuses a format that cannot be what the user means."""
    if name in PAIRS:
        needed = " and ".join(PAIRS[name][:2])
        raise InputError(f"{text.name}: {name} needs a pair of files, {needed}.")
    if name in _UNANNOTATED and reading.gold:
        raise InputError(f"{text.name}: {name} holds articles, and no annotations.")
    if name == "text" and not reading.format:
        plain.refuse_structure(text)
        if reading.gold:
            raise InputError(
                f"{text.name}: {'no known annotation format' if text.head else 'it is empty'}. "
                f"See docs/formats.md, or name it for a precise error: {flag('format', 'columns')}."
            )
        reading.notes.add(PLAIN_TEXT, text.name)
