"""The lists and objects that a table's cell may spell in JSON, Python or NumPy."""

import ast
import contextlib
import json
import re
from typing import Any

_LIST = re.compile(r"""\s*\[\s*([\[({'"\d\]]|array\()|\{\s*['"]""")
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY = re.compile(
    rf"(?P<value>{_STRING}|[\d\]}})])(?P<gap>\s+(?=[-\d'\"\[{{(a]))?"
    r"|\barray(?=\()|,\s*dtype=[^)]*|\bnan\b"
)
_NO_LITERAL = ValueError, SyntaxError, TypeError, RecursionError, MemoryError


def parsed_cell(cell: Any) -> Any:
    """What a cell spells, or else the cell as it is."""
    if not (isinstance(cell, str) and _LIST.match(cell)):
        return cell
    with contextlib.suppress(*_NO_LITERAL):
        return json.loads(cell, parse_constant=lambda _: None)
    with contextlib.suppress(*_NO_LITERAL):
        value = ast.literal_eval(_NUMPY.sub(_as_python, cell.strip()))
        return json.loads(json.dumps(value))  # Tuples become lists.
    return cell


def _as_python(found: re.Match[str]) -> str:
    """NumPy prints no commas, and Python would join the strings of such a list into one."""
    if found["value"]:
        return f"{found['value']}," if found["gap"] else found["value"]
    return "None" if found[0] == "nan" else ""
