"""A toy corpus that a language model wrote and labelled. Its scores say nothing of accuracy."""

import re
from collections.abc import Iterator
from pathlib import Path

from nner_jax.core.document import Document
from nner_jax.corpora.request import Request, split_by_place
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.offsets import Mention


def read(request: Request) -> Iterator[Document]:
    lines = Path(__file__).with_name("demo.txt").read_text("utf-8").splitlines()
    for number, line in enumerate(lines, start=1):
        if not line.startswith("#") and split_by_place(number) == request.split:
            yield parse_brackets(line, Source(f"demo.txt:{number}", str(number), request.reading))


def parse_brackets(line: str, source: Source) -> Document:
    """Reads "[ORG University of [LOC Texas]]"."""
    text = ""
    opened = []
    mentions = []
    for label, closing, plain in re.findall(r"\[(\w+) |(\])|([^][]+)", line):
        if label:
            opened.append((len(text), label))
        elif closing:
            start, name = opened.pop()
            mentions.append(Mention(start, len(text), name))
        text += plain
    return from_text(text, mentions, source)
