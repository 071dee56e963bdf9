"""What is said in subtitles, as running text."""

import html
import re
from collections.abc import Iterable, Iterator

from nner_jax.core.document import Document
from nner_jax.core.errors import UnreadableError, import_extra
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.text import Text

SUBRIP = re.compile(r"\s*\d+\s+\d+:\d\d:\d\d[,.]\d+ *--> ")
WEBVTT = re.compile(r"\s*WEBVTT\b")


def read_subtitles(text: Text, reading: Reading) -> Iterator[Document]:
    content = "\n".join(text.whole().lstrip().splitlines())
    read = _webvtt_cues if WEBVTT.match(content) else _subrip_cues
    cues = read(content, text.name)
    if not cues and content and not WEBVTT.match(content):
        raise UnreadableError(f"{text.name}: no subtitles, since it has no times with -->.")
    yield Document(" ".join(_lines(cues)), id=text.path)


def _webvtt_cues(content: str, place: str) -> list[str]:
    webvtt = import_extra("webvtt", "documents", place)
    try:
        return [html.unescape(cue.text) for cue in webvtt.from_string(content, strict=True)]
    except (webvtt.errors.MalformedFileError, webvtt.errors.MalformedCaptionError) as error:
        raise UnreadableError(f"{place}: damaged WebVTT ({error}).") from error


def _subrip_cues(content: str, place: str) -> list[str]:
    pysubs2 = import_extra("pysubs2", "documents", place)
    return [html.unescape(cue.plaintext) for cue in pysubs2.SSAFile.from_string(content, "srt")]


def _lines(cues: Iterable[str]) -> Iterator[str]:
    """Rolling captions show the last line of a cue again in the next. It is said once."""
    last = ""
    for cue in cues:
        lines = [" ".join(line.split()) for line in cue.split("\n") if line.strip()]
        yield from lines[1:] if lines[:1] == [last] else lines
        last = lines[-1] if lines else last
