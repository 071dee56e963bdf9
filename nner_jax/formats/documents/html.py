"""The text that a browser would show of a web page."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from nner_jax.core.document import Document
from nner_jax.core.errors import UnreadableError, import_extra
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.text import Text

SIGNATURE = re.compile(r"(?is)\s*(?><[?]xml.*?>\s*|<!--.*?-->\s*)*<(!DOCTYPE html|html|body)[\s>]")
_BLOCKS = """address article aside blockquote button caption center dd details div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr label legend li main nav ol option p
    section summary table td textarea th title tr ul""".split()
_UNSHOWN = "script style template".split()
_LAID_OUT = "table tr td th ul ol li".split()
# The library would pad the text by these, as far as a page asks.
_SPACING = ("style", "align", "valign")


def read_html(text: Text, reading: Reading) -> Iterator[Document]:
    yield Document(text_of_html(text.whole(), text.name), id=text.path)


def text_of_html(page: str, place: str) -> str:
    """An empty line divides its blocks and cells."""
    inscriptis = import_extra("inscriptis", "documents", place)
    lxml = import_extra("lxml.html", "documents", place)
    parser = lxml.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True)
    tree = lxml.etree.fromstring(f"{page} ".encode(errors="replace"), parser)
    if tree is None:
        return ""
    if fatal := parser.error_log.filter_from_fatals():
        raise UnreadableError(f"{place}: its HTML cannot be read ({fatal[0].message.strip()}).")
    lxml.etree.strip_attributes(tree, *_SPACING)
    try:
        shown = inscriptis.Inscriptis(tree, _settings()).get_text()
    except RecursionError:
        raise UnreadableError(f"{place}: its HTML nests too deeply.") from None
    lines = "\n".join(map(str.strip, shown.split("\n")))
    return re.sub(r"\n{3,}", "\n\n", lines).strip()


@functools.cache
def _settings() -> Any:
    """Tables and lists are plain blocks. Side by side, the lines of two cells would mix."""
    from inscriptis.html_properties import Display, WhiteSpace
    from inscriptis.model.config import ParserConfig
    from inscriptis.model.html_element import HtmlElement
    from inscriptis.model.tag import CustomHtmlTagHandlerMapping

    block = functools.partial(HtmlElement, display=Display.block, margin_before=1, margin_after=1)
    css = {tag: block() for tag in _BLOCKS}
    css |= {tag: HtmlElement(display=Display.none) for tag in _UNSHOWN}
    css["body"] = HtmlElement(display=Display.inline, whitespace=WhiteSpace.normal)
    css["pre"] = block(whitespace=WhiteSpace.pre)
    no_handlers: dict[str, Any] = dict.fromkeys(_LAID_OUT)
    handlers = CustomHtmlTagHandlerMapping(no_handlers, no_handlers)
    return ParserConfig(css=css, custom_html_tag_handler_mapping=handlers)
