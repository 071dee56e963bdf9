"""Reads Parquet files, with the names of labels that Hugging Face's data sets keep in them."""

import json
import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, import_extra
from nner_jax.formats.fields import Record
from nner_jax.formats.readers.tables import table_documents
from nner_jax.formats.reading import Reading
from nner_jax.formats.records import Copy
from nner_jax.formats.streams.files import File
from nner_jax.formats.streams.json_values import Placed


def read_parquet(file: File, reading: Reading, id_prefix: str) -> Iterator[Document | Copy]:
    return table_documents(parquet_records(file), reading, file.name, id_prefix, "parquet")


def parquet_records(file: File) -> Iterator[Placed]:
    arrow = import_extra("pyarrow", "tables", file.name)
    parquet = import_extra("pyarrow.parquet", "tables", file.name)
    try:
        with file.undamaged(), file.opener() as stream:
            table = parquet.ParquetFile(stream)
            features = _features(table.schema_arrow.metadata)
            rows = chain.from_iterable(batch.to_pylist() for batch in table.iter_batches(1000))
            for number, row in enumerate(rows, start=1):
                yield f"{file.name}, row {number}", _plain(row, features)
    except arrow.ArrowException as error:
        raise InputError(f"{file.name}: no Parquet file, or a damaged one ({error}).") from error


def _features(metadata: Any) -> Any:
    """What Hugging Face says of the columns, or None."""
    try:
        return json.loads(metadata[b"huggingface"])["info"]["features"]
    except (KeyError, TypeError, ValueError):
        return None


def _plain(value: Any, feature: Any) -> Any:
    """A value as JSON can hold it, with the names of a `ClassLabel` for its numbers."""
    feature = _of_items(feature)
    if isinstance(value, dict):
        return {key: _plain(inner, feature.get(key)) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner, feature) for inner in value]
    if type(value) is int and value in range(len(feature.get("names", ()))):
        return feature["names"][value]
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def _of_items(feature: Any) -> Record:
    """The feature of a list stands for that of its items."""
    if isinstance(feature, list):
        return _of_items(feature[0] if feature else None)
    if not isinstance(feature, dict):
        return {}
    return _of_items(feature["feature"]) if "feature" in feature else feature
