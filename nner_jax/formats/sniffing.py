"""Tells the format of a text file from its first lines."""

import re
from collections.abc import Sequence

from nner_jax.formats.documents import html, subtitles
from nner_jax.formats.jsonl import STRING
from nner_jax.formats.readers import articles, uima, webanno
from nner_jax.formats.readers.column_layout import looks_like_columns
from nner_jax.formats.readers.conllu import looks_like_conllu
from nner_jax.formats.readers.mention_lines import looks_like_mention_lines
from nner_jax.formats.readers.plain import is_markdown
from nner_jax.formats.readers.pubtator import looks_like_pubtator
from nner_jax.formats.readers.tables import looks_like_table
from nner_jax.formats.readers.tagged_lines import looks_like_tagged_lines
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.text import Text
from nner_jax.formats.streams.xml import root_of

_XML_ROOTS = {"XMI": "xmi", "PubmedArticleSet": "pubmed", "pmc-articleset": "jats"}
_JSON = re.compile(rf"(\[\s*)?(\{{\s*({STRING}\s*:|\}})|\[\s*{STRING}\s*,\s*[\[{{])|\[\s*\]\s*$")


def format_by_content(text: Text, reading: Reading) -> str:
    """The name of its format, which is "text" if it shows none."""
    head = text.head.lstrip()
    if is_markdown(text):
        return "text"
    if signed := _by_signature(head):
        return signed
    lines = text.head_lines()
    ending = text.path.lower().rpartition(".")[2]
    is_json = _JSON.match(head) or ending in ("json", "jsonl", "jsonlines", "ndjson")
    if reading.text_column:
        return "jsonl" if is_json else "table"
    # Taking prose for annotations would lose words, unless the name says what the file is.
    beyond_doubt = reading.purpose == "texts" and not re.fullmatch(
        r"conll.*|iob.?|bio(es)?", ending
    )
    # A token may be a bracket, but no line of columns is a JSON key.
    if not _JSON.match(head) and (by_lines := _by_lines(lines, beyond_doubt)):
        return by_lines
    if is_json:
        return "jsonl"
    if head.startswith("<") and "<sentence>" in head and "<article>" in head:
        return "genia"
    if head.startswith("<") and "<collection" in head and "<passage" in head:
        return "bioc"
    if looks_like_mention_lines(lines, beyond_doubt):
        return "mentions"
    is_table = ending in ("csv", "tsv") or looks_like_table(lines)
    return "table" if head and is_table else "text"


def _by_signature(head: str) -> str:
    if head.startswith(webanno.SIGNATURE):
        return "webanno"
    if uima.CAS_JSON.match(head):
        return "cas"
    if articles.MEDLINE.match(head):
        return "medline"
    if subtitles.SUBRIP.match(head) or subtitles.WEBVTT.match(head):
        return "subtitles"
    if html.SIGNATURE.match(head):
        return "html"
    root = root_of(head)
    if root in ("article", "OAI-PMH") and re.search(r"<(\w+:)?front\b", head):
        return "jats"
    return _XML_ROOTS.get(root, "")


def _by_lines(lines: Sequence[str], beyond_doubt: bool) -> str:
    if looks_like_pubtator(lines):
        return "pubtator"
    if looks_like_conllu(lines):
        return "conllu"
    if looks_like_tagged_lines(lines):
        return "iob"
    return "columns" if looks_like_columns(lines, beyond_doubt) else ""
