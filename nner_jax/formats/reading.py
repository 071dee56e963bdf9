"""How to read: the user's choices, and the oddities met on the way."""

import codecs
from dataclasses import dataclass, field

from nner_jax.errors import InputError, brief, suggest
from nner_jax.notes import Notes

OFFSET_UNITS = ("codepoints", "utf16")
MAX_DOCUMENT_CHARACTERS = 50_000_000
MAX_NESTING = 100


@dataclass(frozen=True)
class Reading:
    """An empty choice is detected from the content."""

    format: str = ""
    tag_names: str = ""  # Comma-separated, for tags that are stored as integers.
    encoding: str = ""
    offsets: str = ""
    gold: bool = False  # Whether the entities are the point, so that unannotated text is refused.
    notes: Notes = field(default_factory=Notes)
    formats_found: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        if self.offsets and self.offsets not in OFFSET_UNITS:
            advice = suggest(self.offsets, OFFSET_UNITS)
            raise InputError(f"unknown offsets {brief(self.offsets)}. {advice}")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise InputError(f"unknown encoding {brief(self.encoding)}. Try cp1252.") from None


def flag(name: str, value: str) -> str:
    """How to pass a choice, for messages."""
    return f"--{name}={value} (in training: --config.data.{name})"


def too_deep(place: str) -> InputError:
    return InputError(
        f"{place}: entities may lie at most {MAX_NESTING} deep, and these lie deeper."
    )


def too_large(place: str) -> InputError:
    return InputError(
        f"{place}: a document or record may have at most {MAX_DOCUMENT_CHARACTERS:,} characters. "
        "Split it."
    )
