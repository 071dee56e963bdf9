"""Names the structured files that are not read, lest they be taken for prose."""

import re

from nner_jax.errors import InputError
from nner_jax.formats.reading import flag
from nner_jax.formats.text_stream import Text

_TELLING = 20_000  # Characters.
_TAG = r"<(?!(?:i|b|u|em|strong|sub|sup|sc)>)([a-z][\w.:-]*)(?: [^<>]{0,300})?>.{0,2000}?</\1>"
# By a pattern for a file's name, a line break, and its first characters.
_UNREAD = {
    r"<!DOCTYPE html|<(html|body)[\s>]": "HTML. Extract its text first",
    r"\.xml\n<|\A[^\n]*\n<\?xml": "unknown XML. Entities that are marked inline are not read",
    _TAG: "text with inline tags. Convert its entities to offsets",
    r"\A[^\n]*\.ya?ml\n|\n(nlu:\s|## intent:)": "YAML, or Rasa's Markdown. Convert it to JSON",
    r"\A[^\n]*\n(\{\\rtf|TY  - )": "RTF or RIS. Save it as plain text, CSV or MEDLINE",
}


def refuse_structure(text: Text) -> None:
    for pattern, kind in _UNREAD.items():
        if re.search(pattern, f"{text.path}\n{text.head.lstrip()[:_TELLING]}", re.I | re.S):
            advice = f"To read it as prose, pass {flag('format', 'text')}"
            raise InputError(f"{text.name}: it is {kind}; see docs/formats.md. {advice}.")
