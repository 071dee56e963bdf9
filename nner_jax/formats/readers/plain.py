"""Text without annotations, and the structured files that must not be taken for it."""

import re
from collections.abc import Iterator

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.formats.reading import Reading, flag
from nner_jax.formats.streams.text import Text
from nner_jax.text.sentences import sentence_starts

BLOCK_CHARACTERS = 20_000
_TELLING = 20_000  # Characters.
_TAG = r"<(?!(?:i|b|u|em|strong|sub|sup|sc)>)([a-z][\w.:-]*)(?: [^<>]{0,300})?>.{0,2000}?</\1>"
# By a pattern for a file's name, a line break, and its first characters.
_UNREAD = {
    r"\.svg\n": "a picture",
    r"\A[^\n]*\n(?=[\w-]+:)([^\n]+\n)*?MIME-Version:": "an e-mail. Pass --format=email",
    r"\.xml\n<|\A[^\n]*\n<\?xml": "unknown XML. Entities that are marked inline are not read",
    _TAG: "text with inline tags. Convert its entities to offsets",
    r"\A[^\n]*\.ya?ml\n|\n(nlu:\s|## intent:)": "YAML, or Rasa's Markdown. Convert it to JSON",
    r"\A[^\n]*\n(\{\\rtf|TY  - )": "RTF or RIS. Save it as plain text, CSV or MEDLINE",
}


def read_text(text: Text, reading: Reading) -> Iterator[Document]:
    if reading.in_blocks:
        yield from map(Document, _blocks(text))
    else:
        yield Document(text.whole(), id=text.path.removesuffix(".txt"))


def read_lines(text: Text, reading: Reading) -> Iterator[Document]:
    for number, line in text.lines():
        yield Document(line, id=f"{text.id_prefix}{number}")


def _blocks(text: Text) -> Iterator[str]:
    """The text in parts of about `BLOCK_CHARACTERS`."""
    waiting = []
    size = 0
    for piece in text.pieces:
        waiting.append(piece)
        size += len(piece)
        if size >= BLOCK_CHARACTERS:
            block = "".join(waiting)
            cut = _last_cut(block)
            if cut:
                yield block[:cut]
            waiting = [block[cut:]]
            size = 0
    yield "".join(waiting)


def _last_cut(block: str) -> int:
    """Between sentences, unless a sentence is longer than ten blocks. 0 is no cut yet."""
    near_end = len(block) - BLOCK_CHARACTERS // 10
    if starts := sentence_starts(block[near_end:]):
        return near_end + starts[-1]
    if starts := sentence_starts(block):
        return starts[-1]
    return len(block) if len(block) > 10 * BLOCK_CHARACTERS else 0


def is_markdown(text: Text) -> bool:
    """It is prose, whatever tags and examples it holds."""
    return text.path.lower().endswith((".md", ".markdown", ".mdx", ".rmd"))


def refuse_structure(text: Text) -> None:
    if is_markdown(text) and "## intent:" not in text.head:
        return
    for pattern, kind in _UNREAD.items():
        if re.search(pattern, f"{text.path}\n{text.head.lstrip()[:_TELLING]}", re.I | re.S):
            advice = f"To read it as prose, pass {flag('format', 'text')}"
            raise InputError(f"{text.name}: it is {kind}; see docs/formats.md. {advice}.")
