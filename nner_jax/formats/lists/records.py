"""Lists of names in JSON or in memory. Objects with keys are read as the rows of a table."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from nner_jax.core.errors import InputError, brief
from nner_jax.formats.lists.columns import Columns, are_ids, are_labels, by_header, header_in
from nner_jax.formats.lists.listed import ListedName
from nner_jax.formats.lists.tables import SAMPLE, names_in_rows
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.json_values import Placed
from nner_jax.formats.streams.rows import Row

_LITERAL = {"LOWER", "ORTH", "TEXT"}  # What a token of spaCy's patterns may state of a name.
_SEVERAL = list | tuple | set | frozenset


def names_in_values(
    values: Iterable[Placed],
    place: str,
    usual_label: str,
    reading: Reading,
    are_entries: bool = False,
) -> Iterator[ListedName]:
    """`are_entries` says that each value is an object for one name, as a table's rows are."""
    entries = values if are_entries else chain.from_iterable(map(_records, values))
    records = _without_rules(entries, reading)
    sample = list(islice(records, SAMPLE))
    if not sample:
        raise InputError(f"{place}: the list of names is empty.")
    keys = list(dict.fromkeys(key for _, record in sample for key in record))
    # A key that is rare may first come after the sample.
    keys += [key for key in ("id",) if key not in keys and "pattern" in keys]

    def as_row(placed: Placed) -> Row:
        return Row(placed[0], [_cell(placed[1].get(key)) for key in keys])

    header = Row(place, list(map(str, keys)))
    body = list(map(as_row, sample))
    columns = by_header(header, body) if len(keys) > 1 else Columns(name=0)
    rows = chain(body, map(as_row, records))
    return names_in_rows(rows, columns, header.cells, usual_label, reading)


def _records(placed: Placed) -> Iterator[Placed]:
    """Objects whose keys say what they hold."""
    place, value = placed
    if isinstance(value, str):
        yield place, {"name": value}
    elif isinstance(value, _SEVERAL):
        for item in _in_order(value):
            if not isinstance(item, str | Mapping):
                raise _no_list(place, value)
            yield from _records((place, item))
    elif not isinstance(value, Mapping):
        raise _no_list(place, value)
    elif _is_one_entry(value):
        yield place, value
    else:
        yield from ((place, record) for record in _entries(value, place))


def _is_one_entry(record: Mapping[Any, Any]) -> bool:
    """As {"name": "gout", "id": "X:2"}, and unlike {"NAME": ["Ann Lee"]}."""
    if "pattern" in record and "label" in record:
        return True
    strings = [str(key) for key, value in record.items() if isinstance(value, str)]
    return len(record) < 100 and header_in([Row("", strings)]) is not None


def _entries(mapping: Mapping[Any, Any], place: str) -> Iterator[dict[str, Any]]:
    """Of names by label, names by id, labels or ids by name, or entries by id."""
    keys = list(map(str, islice(mapping, SAMPLE)))
    values = [str(value) for value in islice(mapping.values(), SAMPLE) if _is_single(value)]
    is_by_id = are_ids(keys) and not (values and (are_ids(values) or are_labels(values)))
    role = "id" if is_by_id else "label"
    role_of_values = "id" if are_ids(values) else "label"
    for key, value in mapping.items():
        if isinstance(value, Mapping):
            yield {"id" if is_by_id or _is_one_entry(value) else "name": key, **value}
        elif isinstance(value, _SEVERAL):
            for _, record in _records((place, value)):
                yield {**record} if _is_wrapper(mapping, value) else {role: key, **record}
        elif is_by_id:
            yield {"id": key, "name": value}
        elif _is_single(value) and len(values) == len(keys):
            yield {"name": key, role_of_values: value}
        else:
            raise _no_list(place, {key: value})


def _is_wrapper(mapping: Mapping[Any, Any], items: Iterable[Any]) -> bool:
    return len(mapping) == 1 and isinstance(next(iter(items)), Mapping)


def _is_single(value: object) -> bool:
    return isinstance(value, str | int)


def _without_rules(records: Iterable[Placed], reading: Reading) -> Iterator[Placed]:
    """spaCy's patterns of tokens as strings. Those that spell no one name are left out."""
    for place, record in records:
        tokens = record.get("pattern")
        if not (isinstance(tokens, list) and tokens and isinstance(tokens[0], Mapping)):
            yield place, record
        elif all(map(_is_literal, tokens)):
            words = (word for token in tokens for word in token.values())
            yield place, {**record, "pattern": " ".join(words)}
        else:
            kind = "patterns that are rules and no names, skipped"
            reading.notes.add(kind, f"{place} {brief(tokens)}")


def _is_literal(token: object) -> bool:
    if not isinstance(token, Mapping) or len(token) != 1:
        return False
    ((attribute, word),) = token.items()
    return str(attribute).upper() in _LITERAL and isinstance(word, str)


def _cell(value: Any) -> str:
    if hasattr(value, "tolist"):  # NumPy's, from a data frame.
        value = value.tolist()
    if isinstance(value, _SEVERAL):
        return json.dumps(list(map(str, _in_order(value))))
    if isinstance(value, float) and value.is_integer():  # pandas's ids, where some are missing.
        return str(int(value))
    return str(value)


def _in_order(items: Iterable[Any]) -> Iterable[Any]:
    return sorted(items, key=str) if isinstance(items, set | frozenset) else items


def _no_list(place: str, value: object) -> InputError:
    return InputError(
        f'{place}: {brief(value)} is no list of names. Give {{"LABEL": ["a name", ...]}}, or '
        'objects with "name", and perhaps "label", "id" and "synonyms".'
    )
