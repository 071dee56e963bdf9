"""Gives each file to its reader: by content, or for standoff pairs and tables by their names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, product, repeat

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, UnreadableError, brief, suggest
from nner_jax.formats import jsonl, records
from nner_jax.formats.documents import html, mail, pdf, subtitles, word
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
    "html": html.read_html,
    "subtitles": subtitles.read_subtitles,
    "text": plain.read_text,
    "lines": plain.read_lines,
}
_PAIR_READERS = {"brat": brat.read_brat, "ace": ace.read_ace}
_BINARY_READERS: dict[str, Callable[[File, Reading, str], Found]] = {
    "parquet": parquet.read_parquet,
    "excel": tables.read_excel,
    "docbin": docbin.read_docbin,
    "email": mail.read_mail,
    "word": word.read_word,
    "pdf": pdf.read_pdf,
}
FORMATS = (*_READERS, *_PAIR_READERS, *_BINARY_READERS)
_BY_ENDING = {
    **{"parquet": "parquet", "spacy": "docbin", "xlsx": "excel", "xlsm": "excel"},
    **{"docx": "word", "pdf": "pdf", "srt": "subtitles", "vtt": "subtitles"},
    **dict.fromkeys(("eml", "mbox", "mht", "mhtml"), "email"),
    **dict.fromkeys(("html", "htm", "xhtml"), "html"),
}
_NO_DATA = re.compile(
    r"(?i)(.*/)?((readme|licen[cs]e)(\.\w+)?|.*\.(conf|dtd|css)|typesystem\.xml|initial_cas\..*"
    r"|(?P<page>.*\.html))"
)
_UNANNOTATED = ("pubmed", "medline", "jats", "html", "subtitles", "email", "word", "pdf")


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
    has_siblings = len(groups) > 1
    found = (
        _never_nothing(_read(files, reading, has_siblings), source, reading, has_siblings)
        for source, files in zip(sources, groups, strict=True)
    )
    names = ", ".join(map(str, sources))
    return join_copies(_never_nothing(chain.from_iterable(found), names, reading))


def read_files(files: Sequence[File], reading: Reading) -> Iterator[Document]:
    return (document for _, document in join_copies(_read(files, reading, has_siblings=False)))


def _never_nothing(
    found: FoundInFiles, source: PathLike, reading: Reading, may_be_unreadable: bool = False
) -> FoundInFiles:
    """An input without a document is an error, which says what was passed over."""
    before = reading.notes.counts.copy()
    unreadable_before = len(reading.notes.unreadable)
    first = next(found, None)
    if first is not None:
        yield first
        yield from found
        return
    causes = [cause.removesuffix(".") for cause in reading.notes.unreadable[unreadable_before:]]
    if causes and may_be_unreadable:
        return
    causes[3:] = [f"and {len(causes) - 3} more"] if len(causes) > 3 else []
    causes += [reading.notes.summary(kind) for kind in reading.notes.counts - before]
    formats = ", ".join(sorted(reading.formats_found))
    cause = "; ".join(causes) or f"it holds nothing that is read as {formats or 'such'}"
    raise InputError(f"{source}: no document was read from it: {cause}.")


def _is_no_data(file: File, reading: Reading, beside_pairs: bool) -> bool:
    """Whether a file only goes with the data. Beside annotations a web page does too."""
    known = _NO_DATA.fullmatch(file.path)
    if reading.gold:
        return bool(known) or beside_pairs
    return bool(known and (beside_pairs or not known["page"]))


def _read_if_possible(file: File, reading: Reading, id_prefix: str) -> Found:
    """One file among others. Where it may hold annotations that count, a fault stays an error."""
    try:
        yield from _read_one(file, reading, id_prefix)
    except (InputError, OSError) as error:
        if reading.gold or not (reading.purpose == "texts" or isinstance(error, UnreadableError)):
            raise
        is_ours = isinstance(error, InputError)
        cause = str(error) if is_ours else f"{file.name}: {getattr(error, 'strerror', error)}."
        reading.notes.unreadable.append(cause)


def _format_by_name(file: File) -> str:
    """By its ending; or else by its first bytes, where a file can be opened twice."""
    if name := _BY_ENDING.get(file.path.lower().rpartition(".")[2]):
        return name
    if not file.can_be_reread:
        return ""
    with file.open() as (head, _):
        if head.startswith(b"%PDF-"):
            return "pdf"
        return "email" if mail.SIGNATURE.match(head) else ""


def _check_annotated(name: str, place: str, reading: Reading) -> None:
    if name in _UNANNOTATED and reading.gold:
        raise InputError(f"{place}: {name} holds articles or other text, and no annotations.")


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
        elif len(files) > 1 and _is_no_data(file, reading, beside_pairs=bool(pairs)):
            reading.notes.lose("files that hold no annotated documents, skipped", file.name)
        elif len(files) > 1 or has_siblings:
            yield from zip(repeat(file.name), _read_if_possible(file, reading, id_prefix))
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
    name = reading.format or _format_by_name(file)
    if name in _UNANNOTATED:
        _check_annotated(name, file.name, reading)
        reading.formats_found.add(name)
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
    _check_annotated(name, text.name, reading)
    if name == "text" and not reading.format:
        plain.refuse_structure(text)
        if reading.gold:
            raise InputError(
                f"{text.name}: {'no known annotation format' if text.head else 'it is empty'}. "
                f"See docs/formats.md, or name it for a precise error: {flag('format', 'columns')}."
            )
        reading.notes.add(PLAIN_TEXT, text.name)
