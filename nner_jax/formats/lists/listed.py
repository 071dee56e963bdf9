"""One entry of a list of names."""

from typing import NamedTuple


class ListedName(NamedTuple):
    name: str
    label: str
    kb_id: str | None = None
    preferred: str = ""  # The main name of what this is a synonym of.
    is_labelled: bool = True  # If not, `label` is only the name of its file.
    is_mention: bool = False  # It is from annotated text, where it may stand many times.
