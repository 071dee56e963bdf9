"""Parses XML that may come from anyone: no entity declarations, and nothing fetched."""

from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from nner_jax.errors import InputError
from nner_jax.formats.text_stream import Text


def parse_xml(text: Text) -> Element:
    try:
        return ElementTree.fromstring(text.whole().lstrip())
    except DefusedXmlException as error:
        raise InputError(
            f"{text.name}: XML that declares entities is refused, as unsafe."
        ) from error
    except ElementTree.ParseError as error:
        raise InputError(
            f"{text.name}:{error.position[0]}: not well-formed XML ({error})."
        ) from error
