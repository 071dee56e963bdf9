"""How to read: the user's choices, and the oddities met on the way."""

import codecs
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from nner_jax.core.errors import InputError, brief, suggest
from nner_jax.core.notes import Notes

# The fields of `Reading` that are flags, and keys of the config's data section.
CHOICES = ("format", "tag_names", "encoding", "offsets", "text_column", "id_column")
UNITS = ("codepoints", "utf16", "utf8", "lf", "tokens")
ENDS = ("exclusive", "inclusive")
MAX_DOCUMENT_CHARACTERS = 50_000_000
MAX_NESTING = 100
# What the column or the key of a text is usually called, the likeliest first.
TEXT_KEYS = "text data sentence content body document raw_text raw tweet input".split()


@dataclass(frozen=True)
class Reading:
    """The user's choices for one input, and what reading it has shown.

    An empty choice is detected from the content.
    """

    format: str = ""
    tag_names: str = ""  # Comma-separated, for tags that are stored as integers.
    encoding: str = ""
    offsets: str = ""  # Comma-separated, from `UNITS` and `ENDS`.
    text_column: str = ""
    id_column: str = ""
    # What the input is read for. "gold" refuses unannotated text; "texts" ignores the entities.
    purpose: Literal["any", "gold", "predictions", "texts"] = "any"
    in_blocks: bool = False  # Plain text comes as many short documents, so it may have any size.
    notes: Notes = field(default_factory=Notes)
    formats_found: set[str] = field(default_factory=set)
    recognised: set[str] = field(default_factory=set)  # Where texts and spans were, for `inspect`.

    def __post_init__(self) -> None:
        for name in CHOICES:
            if not isinstance(value := getattr(self, name), str):
                raise InputError(f"{name} is {brief(value)}, but must be a string.")
        for name in sorted(self.conventions):
            if name not in UNITS + ENDS:
                raise InputError(f"unknown offsets {brief(name)}. {suggest(name, UNITS + ENDS)}")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise InputError(f"unknown encoding {brief(self.encoding)}. Try cp1252.") from None

    @cached_property
    def conventions(self) -> set[str]:
        return set(self.offsets.split(",")) if self.offsets else set()

    @property
    def gold(self) -> bool:
        return self.purpose in ("gold", "predictions")


def flag(name: str, value: str) -> str:
    """How to pass a choice, for messages."""
    return f"--{name}={value} (in training: --config.data.{name})"


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: entities may lie at most {MAX_NESTING} deep; these lie deeper.")


def too_large(place: str) -> InputError:
    limit = f"{MAX_DOCUMENT_CHARACTERS:,} characters"
    return InputError(f"{place}: a document or record may have at most {limit}. Split it.")
