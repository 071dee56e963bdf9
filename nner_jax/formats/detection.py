"""Gives each file to its reader: by content, or for standoff pairs and tables by their names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from nner_jax.document import Document
from nner_jax.errors import InputError, brief, suggest
from nner_jax.files import PathLike
from nner_jax.formats import (
    articles,
    columns,
    conllu,
    jsonl,
    mention_lines,
    plain,
    pubtator,
    records,
    standoff,
    tables,
    uima,
    webanno,
)
from nner_jax.formats.column_layout import looks_like_columns
from nner_jax.formats.corpus_xml import read_bioc, read_genia
from nner_jax.formats.docbin import read_docbin
from nner_jax.formats.inputs import PAIRS, File, find_files
from nner_jax.formats.plain import refuse_structure
from nner_jax.formats.reading import Reading, flag
from nner_jax.formats.records import Copy, join_copies
from nner_jax.formats.text_stream import Text
from nner_jax.formats.xml import root_of

PLAIN_TEXT = "files in no annotation format, read as plain text"
Found = Iterator[Document | Copy]

_READERS: dict[str, Callable[[Text, Reading], Found]] = {
    **dict.fromkeys(records.TOOLS, records.read_json),
    "table": tables.read_table,
    "columns": columns.read_columns,
    "iob": columns.read_tagged_lines,
    "conllu": conllu.read_conllu,
    "webanno": webanno.read_webanno,
    "mentions": mention_lines.read_mention_lines,
    "pubtator": pubtator.read_pubtator,
    "bioc": read_bioc,
    "genia": read_genia,
    "xmi": uima.read_xmi,
    "cas": uima.read_cas_json,
    "pubmed": articles.read_pubmed,
    "medline": articles.read_medline,
    "jats": articles.read_jats,
    "text": plain.read_text,
    "lines": plain.read_lines,
}
_PAIR_READERS = {"brat": standoff.read_brat, "ace": standoff.read_ace}
_BINARY = {"parquet": tables.read_parquet, "excel": tables.read_excel, "docbin": read_docbin}
_BINARY_ENDINGS = {"parquet": "parquet", "spacy": "docbin", "xlsx": "excel", "xlsm": "excel"}
FORMATS = (*_READERS, *_PAIR_READERS, *_BINARY)
_NO_DATA = re.compile(
    r"(.*/)?((readme|licen[cs]e)(\.\w+)?|.*\.(conf|dtd|css|html)|thumbs\.db|desktop\.ini"
    r"|typesystem\.xml|initial_cas\..*)",
    re.I,
)
_UNANNOTATED = ("pubmed", "medline", "jats")
_XML_ROOTS = {"XMI": "xmi", "PubmedArticleSet": "pubmed", "pmc-articleset": "jats"}
_JSON = re.compile(
    rf"(\[\s*)?(\{{\s*({jsonl.STRING}\s*:|\}})|\[\s*{jsonl.STRING}\s*,\s*[\[{{])|\[\s*\]\s*$"
)


def read_path(source: PathLike, reading: Reading) -> Iterator[Document]:
    """The documents of a file, a folder, an archive or "-", lazily."""
    return read_paths([source], reading)


def read_paths(sources: Sequence[PathLike], reading: Reading) -> Iterator[Document]:
    if reading.format and reading.format not in FORMATS:
        advice = suggest(reading.format, FORMATS)
        raise InputError(f"unknown format {brief(reading.format)}. {advice}")
    groups = [find_files(source) for source in sources]
    for source, files in zip(sources, groups, strict=True):
        if not files:
            raise InputError(f"{source}: it holds no files.")
    return join_copies(chain.from_iterable(_read(x, reading, len(groups) > 1) for x in groups))


def read_files(files: Sequence[File], reading: Reading) -> Iterator[Document]:
    return join_copies(_read(files, reading, False))


def _read(files: Sequence[File], reading: Reading, has_siblings: bool) -> Found:
    files = _annotated_part(files, reading)
    pairs = _pairs(files, reading)
    paired = {file.path for annotations in pairs.values() for file in annotations}
    for file in files:
        if file.path in pairs:
            name = next(name for name in PAIRS if file.path.endswith(PAIRS[name][0]))
            reading.formats_found.add(name)
            text, *annotations = (Text(x, reading.encoding) for x in (file, *pairs[file.path]))
            yield _PAIR_READERS[name](text, annotations, reading)
        elif file.path in paired:
            continue
        elif len(files) > 1 and (_NO_DATA.fullmatch(file.path) or (pairs and reading.gold)):
            kind = "files that hold no annotated documents, skipped"
            reading.notes.lose(kind, file.name)
        else:
            prefix = f"{file.name}:" if has_siblings else f"{file.path}:" * (len(files) > 1)
            yield from _read_one(file, reading, prefix)


def _annotated_part(files: Sequence[File], reading: Reading) -> Sequence[File]:
    """Of a whole INCEpTION project, the curated documents, or else the annotators'."""
    for project in (x for x in files if re.fullmatch(r"(.*/)?exportedproject\d*\.json", x.path)):
        for folder in ("curation/", "annotation/"):
            prefix = project.path.rpartition("exported")[0] + folder
            if own := [file for file in files if file.path.startswith(prefix)]:
                reading.notes.lose(f"projects of which only {folder} is read", project.name)
                return own
    return files


def _pairs(files: Sequence[File], reading: Reading) -> dict[str, list[File]]:
    """The standoff annotations of each text that has some."""
    by_path: dict[str, File] = {}
    for file in files:
        if (twin := by_path.setdefault(file.path, file)) is not file:
            raise InputError(f"{file.name}: {twin.name} has the same name. Remove one of them.")
    pairs = defaultdict(list)
    for name, (text, *endings) in PAIRS.items():
        for ending in endings if reading.format in ("", name) else ():
            for file in (file for file in files if file.path.endswith(ending)):
                if (path := file.path.removesuffix(ending) + text) not in by_path:
                    raise InputError(f"{file.name}: its text, {path}, is missing.")
                pairs[path].append(file)
    return pairs


def _read_one(file: File, reading: Reading, id_prefix: str) -> Found:
    name = reading.format or _BINARY_ENDINGS.get(file.path.lower().rpartition(".")[2], "")
    if name in _BINARY:
        return _BINARY[name](file, reading, id_prefix)
    text = Text(file, reading.encoding, id_prefix)
    if reading.purpose == "predictions" and jsonl.WRITTEN.match(text.head):
        # The flags are meant for the gold, or for another tool's file: `predict` wrote this one.
        reading = Reading(purpose=reading.purpose, notes=reading.notes)
        text, name = text if file.path == "stdin" else Text(file, "", id_prefix), "jsonl"
    name = name or _detect(text, reading)
    if name in PAIRS:
        needed = " and ".join(PAIRS[name][:2])
        raise InputError(f"{text.name}: {name} needs a pair of files, {needed}.")
    if name in _UNANNOTATED and reading.gold:
        raise InputError(f"{text.name}: {name} holds articles, and no annotations.")
    if name == "text" and not reading.format:
        refuse_structure(text)
        if reading.gold:
            raise InputError(
                f"{text.name}: {'no known annotation format' if text.head else 'it is empty'}. "
                f"See docs/formats.md, or name it for a precise error: {flag('format', 'columns')}."
            )
        reading.notes.add(PLAIN_TEXT, text.name)
    if name not in records.TOOLS:  # Each JSON record tells its own.
        reading.formats_found.add(name)
    return _READERS[name](text, reading)


def _detect(text: Text, reading: Reading) -> str:
    lines, head = text.head_lines(), text.head.lstrip()
    ending = text.path.lower().rpartition(".")[2]
    # Taking prose for annotations would lose words, unless the name says what the file is.
    is_named = re.fullmatch(r"conll.*|iob.?|bio(es)?", ending)
    beyond_doubt = reading.purpose == "texts" and not is_named
    if head.startswith(webanno.SIGNATURE):
        return "webanno"
    if uima.CAS_JSON.match(head):
        return "cas"
    if articles.MEDLINE.match(head):
        return "medline"
    if (root := root_of(head)) in _XML_ROOTS:
        return _XML_ROOTS[root]
    if root == "article" and "<front" in head:
        return "jats"
    is_json = _JSON.match(head) or ending in ("json", "jsonl", "jsonlines", "ndjson")
    if reading.text_column:
        return "jsonl" if is_json else "table"
    if not _JSON.match(head):  # A token may be a bracket, but no line of columns is a JSON key.
        if pubtator.looks_like_pubtator(lines):
            return "pubtator"
        if conllu.looks_like_conllu(lines):
            return "conllu"
        if columns.looks_like_tagged_lines(lines):
            return "iob"
        if looks_like_columns(lines, beyond_doubt):
            return "columns"
    if is_json:
        return "jsonl"
    if head.startswith("<") and "<sentence>" in head and "<article>" in head:
        return "genia"
    if head.startswith("<") and "<collection" in head and "<passage" in head:
        return "bioc"
    if mention_lines.looks_like_mention_lines(lines, beyond_doubt):
        return "mentions"
    is_table = ending in ("csv", "tsv") or tables.looks_like_table(lines)
    return "table" if head and is_table else "text"
