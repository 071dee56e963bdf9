"""Streams the records of JSON Lines, of a JSON array, or of an array in a wrapping object."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from nner_jax.core.errors import InputError, brief
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, too_large
from nner_jax.formats.streams.text import Text

_SPACE = re.compile(r"[\s\ufeff]*")  # Joined files leave byte-order marks between records.
_PAIR = re.compile(r'\[\s*"')
_LARGE = 1 << 20  # An object of more characters may be a wrapper, and is taken key by key.
_AT_LEAST = 1 << 16  # Characters that are read at once.
_LONGEST_LITERAL = 12  # An error this near the end may only mean that the rest is yet to come.


Placed = tuple[str, Any]
IsRecord = Callable[[str, Any], bool]  # Whether the first item of an array under a key is a record.


def json_records(text: Text, is_record: IsRecord) -> Iterator[Placed]:
    """Each object or [text, {...}] pair, after its place. Small wrappers come whole."""
    cursor = _Cursor(text)
    while mark := cursor.peek():
        place = cursor.place
        if mark == "[" and not cursor.at(_PAIR):
            yield from _items(cursor)
        elif mark not in "[{":
            raise InputError(f"{place}: expected a JSON object, and found {cursor.excerpt}.")
        elif (record := cursor.take(_LARGE if mark == "{" else None)) is not None:
            yield place, record
        else:
            yield from _members(cursor, is_record)


def _items(cursor: "_Cursor") -> Iterator[Placed]:
    cursor.skip("[")
    number = 0
    while not cursor.skip("]"):
        if not cursor.peek() or (number and not cursor.skip(",")):
            raise InputError(f"{cursor.place}: expected , or ] after record {number}.")
        if cursor.peek() != "]":
            number += 1
            yield f"{cursor.place}, record {number}", cursor.take()


def _members(cursor: "_Cursor", is_record: IsRecord) -> Iterator[Placed]:
    """The records in a large object's arrays, or else the object."""
    kept: dict[str, Any] = {}
    place = cursor.place
    is_wrapper = False
    start = cursor.taken
    cursor.skip("{")
    while not cursor.skip("}"):
        if kept and not cursor.skip(","):
            raise InputError(f"{cursor.place}: not valid JSON (expected , or }}).")
        key = cursor.take()
        if not isinstance(key, str) or not cursor.skip(":"):
            raise InputError(f"{cursor.place}: not valid JSON (expected a key and a colon).")
        if cursor.peek() != "[":
            kept[key] = cursor.take()
            continue
        kept[key] = []
        holds_records = None  # Its first item decides.
        for item_place, item in _items(cursor):
            if holds_records is None:
                holds_records = "text" not in kept and is_record(key, item)
            if holds_records:
                is_wrapper = True
                start = cursor.taken
                yield item_place, item
            elif cursor.taken - start > MAX_DOCUMENT_CHARACTERS:
                raise too_large(place)
            else:
                kept[key].append(item)
    if not is_wrapper:
        yield place, kept


class _Cursor:
    """A place in a stream of JSON, from which marks and whole values are taken."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._buffer = ""
        self._at = 0
        self._line = 1
        self.taken = 0  # Characters.
        self._decoder = json.JSONDecoder(parse_constant=lambda _: None)  # NaN is no JSON.

    @property
    def place(self) -> str:
        return f"{self._text.name}:{self._line}"

    @property
    def excerpt(self) -> str:
        return brief(self._buffer[self._at : self._at + 40].strip())

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        if (mark := self._buffer[self._at : self._at + 1]) and mark in '{["':
            return mark
        while True:
            space = _SPACE.match(self._buffer, self._at)
            self._advance(space.end() if space else self._at)
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def skip(self, mark: str) -> bool:
        found = self.peek() == mark
        if found:
            self._at += 1
        return found

    def at(self, pattern: re.Pattern[str]) -> bool:
        while not self._buffer[self._at + 1 : self._at + 999].strip() and self._read_more():
            pass
        return bool(pattern.match(self._buffer, self._at))

    def take(self, at_most: int | None = None) -> Any:
        """The next value, or None if it has more than `at_most` characters."""
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                near_end = error.pos >= len(self._buffer) - _LONGEST_LITERAL
                is_cut = near_end or "Unterminated" in error.msg
                line = self._line + self._buffer.count("\n", self._at, error.pos)
                if is_cut and at_most and len(self._buffer) - self._at > at_most:
                    return None
                if not (is_cut and self._read_more()):
                    cause = f"{error.msg.removesuffix(' at')}, line {line}"
                    raise InputError(f"{self.place}: not valid JSON ({cause}).") from None
            except (RecursionError, ValueError):
                raise InputError(
                    f"{self.place}: the JSON nests too deeply or has a huge number."
                ) from None
            else:
                may_go_on = type(value) in (int, float) and end > len(self._buffer) - 3
                if (length := end - self._at) > MAX_DOCUMENT_CHARACTERS:
                    raise too_large(self.place)
                if not (may_go_on and self._read_more()):
                    self._advance(self._at + length)
                    return value

    def _advance(self, to: int) -> None:
        self._line += self._buffer.count("\n", self._at, to)
        self.taken += to - self._at
        self._at = to

    def _read_more(self) -> bool:
        """Doubles what is unread, so that parsing a long record again and again stays linear."""
        unread = self._buffer[self._at :]
        if len(unread) > MAX_DOCUMENT_CHARACTERS:
            raise too_large(self.place)
        pieces = [unread]
        size = 0
        while size <= max(len(unread), _AT_LEAST) and (piece := next(self._text.pieces, "")):
            pieces.append(piece)
            size += len(piece)
        self._buffer = "".join(pieces)
        self._at = 0
        return size > 0
