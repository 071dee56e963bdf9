"""Parses XML that may come from anyone: no entity declarations, and nothing fetched."""

import contextlib
import re
from collections.abc import Iterator
from html.entities import entitydefs
from itertools import chain, dropwhile
from types import SimpleNamespace
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from nner_jax.core.errors import InputError
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, too_large
from nner_jax.formats.streams.text import Text

_ROOT = re.compile(
    r"(?is)(?>\s*(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^[>]*(?:\[.*?\])?\s*>))*\s*"
    r"<([a-z_][\w:.-]*)(?:\s*/?>|\s+[\w:.-]+\s*=)"
)


def root_of(head: str) -> str:
    """The name of the first element, if the text begins as XML does."""
    found = _ROOT.match(head)
    return found[1].rpartition(":")[2] if found else ""


def parse_xml(text: Text) -> Element:
    with _explained(text):
        return ElementTree.fromstring(text.whole().lstrip())


def stream_xml(text: Text, *tags: str) -> Iterator[Element]:
    """Each element of some kinds, which is dropped once the next is asked for."""
    rest = dropwhile(str.isspace, text.pieces)
    pieces = chain([next(rest, "").lstrip()], rest)
    size = 0

    def read(_: int) -> str:
        nonlocal size
        piece = next(pieces, "")
        size += len(piece)
        if size > MAX_DOCUMENT_CHARACTERS:
            raise too_large(text.name)
        return piece

    source: Any = SimpleNamespace(read=read)
    with _explained(text):
        parser = ElementTree.DefusedXMLParser()
        parents = []
        parser.entity.update(entitydefs)  # What an article's DTD would declare.
        for event, element in ElementTree.iterparse(source, ("start", "end"), parser):
            if event == "start":
                parents.append(element)
            elif parents.pop().tag in tags:
                yield element
                if parents:
                    parents[-1].remove(element)
                size = 0


@contextlib.contextmanager
def _explained(text: Text) -> Iterator[None]:
    try:
        yield
    except DefusedXmlException as error:
        raise InputError(
            f"{text.name}: XML that declares entities is refused, as unsafe."
        ) from error
    except ElementTree.ParseError as error:
        raise InputError(
            f"{text.name}:{error.position[0]}: not well-formed XML ({error})."
        ) from error
