"""Streams the objects of JSON Lines, of a JSON array, or of indented JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from nner_jax.errors import InputError, brief
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, too_large
from nner_jax.formats.text_stream import Text

_SPACE = re.compile(r"[\s\ufeff]*")  # Joined files leave byte-order marks between records.
_LONGEST_LITERAL = 12  # An error this near the end may only mean that the rest is yet to come.


def json_objects(text: Text) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object, after its place."""
    cursor = _Cursor(text)
    while cursor.peek():
        if not cursor.skip("["):
            yield cursor.place, cursor.take_object(cursor.place)
            continue
        number = 0
        while not cursor.skip("]"):
            if not cursor.peek() or (number and not cursor.skip(",")):
                raise InputError(f"{cursor.place}: expected , or ] after record {number}.")
            if cursor.peek() != "]":
                number += 1
                place = f"{cursor.place}, record {number}"
                yield place, cursor.take_object(place)


class _Cursor:
    def __init__(self, text: Text) -> None:
        self._text = text
        self._buffer, self._at, self._line = "", 0, 1
        self._decoder = json.JSONDecoder()

    @property
    def place(self) -> str:
        return f"{self._text.name}:{self._line}"

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._at)
            self._advance(space.end() if space else self._at)
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def skip(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def take_object(self, place: str) -> dict[str, Any]:
        if self.peek() != "{":
            found = brief(self._buffer[self._at : self._at + 40].strip())
            raise InputError(f"{place}: expected a JSON object, and found {found}.")
        while True:
            try:
                record, end = self._decoder.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                near_end = error.pos >= len(self._buffer) - _LONGEST_LITERAL
                line = self._line + self._buffer.count("\n", self._at, error.pos)
                if not ((near_end or "Unterminated" in error.msg) and self._read_more()):
                    cause = f"{error.msg.removesuffix(' at')}, line {line}"
                    raise InputError(f"{place}: not valid JSON ({cause}).") from None
            except (RecursionError, ValueError):
                raise InputError(
                    f"{place}: the JSON nests too deeply or has a huge number."
                ) from None
            else:
                self._advance(end)
                return dict(record)

    def _advance(self, to: int) -> None:
        self._line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """Doubles what is unread, so that parsing a long record again and again stays linear."""
        unread = self._buffer[self._at :]
        if len(unread) > MAX_DOCUMENT_CHARACTERS:
            raise too_large(self.place)
        pieces, size = [unread], 0
        while size <= len(unread) and (piece := next(self._text.pieces, "")):
            pieces.append(piece)
            size += len(piece)
        self._buffer, self._at = "".join(pieces), 0
        return size > 0
