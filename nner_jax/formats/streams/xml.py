"""Parses XML that may come from anyone: no entity declarations, and nothing fetched."""

import contextlib
import re
from collections.abc import Iterator
from html.entities import html5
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


# XML 1.1 may refer to control characters, which the parser refuses. Noncharacters stand in.
_VERSION_1_1 = re.compile(r"""<\?xml\s+version\s*=\s*["']1\.1""")
_CONTROL = re.compile(r"&#(?:x(?P<hex>[0-9A-Fa-f]{1,4})|(?P<decimal>\d{1,5}));")
_FIRST_STAND_IN = 0xFDD0
_RESTORED = {_FIRST_STAND_IN + code: code for code in range(32)}
_GREEK_NAMES = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh".split()


def root_of(head: str) -> str:
    """The name of the first element, if the text begins as XML does."""
    found = _ROOT.match(head)
    return found[1].rpartition(":")[2] if found else ""


def parse_xml(text: Text) -> Element:
    with _explained(text):
        content = text.whole().lstrip()
        if not _VERSION_1_1.match(content):
            return ElementTree.fromstring(content)
        root = ElementTree.fromstring(_CONTROL.sub(_stand_in, content))
    for element in root.iter():
        element.attrib = {key: value.translate(_RESTORED) for key, value in element.items()}
    return root


def _stand_in(reference: re.Match[str]) -> str:
    code = int(reference["hex"], 16) if reference["hex"] else int(reference["decimal"])
    return chr(_FIRST_STAND_IN + code) if code < len(_RESTORED) else reference[0]


def _named_characters() -> dict[str, str]:
    """What an article's DTD would declare: HTML 5's names, and ISO's for Greek, as "agr"."""
    named = {name.removesuffix(";"): character for name, character in html5.items()}
    for name, letter in zip(_GREEK_NAMES, "αβγδεζηθικλμνξοπρςστυφχψω", strict=True):
        named[f"{name}gr"] = letter
        named[f"{name.upper()}gr"] = letter.upper()
    return named


def stream_xml(text: Text, *tags: str) -> Iterator[Element]:
    """Each element of some kinds, without namespaces. It is dropped once the next is asked for."""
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
        parser.entity.update(_named_characters())
        for event, element in ElementTree.iterparse(source, ("start", "end"), parser):
            if event == "start":
                parents.append(element)
                continue
            element.tag = parents.pop().tag.rpartition("}")[2]
            if element.tag in tags:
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
