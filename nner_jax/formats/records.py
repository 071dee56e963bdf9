"""JSON records, whose dialect is told by their shape: the same keys mean different things."""

from collections.abc import Callable, Iterator
from typing import Any

from nner_jax.document import Document
from nner_jax.formats import jsonl, token_records, tool_exports
from nner_jax.formats.checks import Source
from nner_jax.formats.fields import Record
from nner_jax.formats.json_stream import json_objects
from nner_jax.formats.reading import Reading, flag
from nner_jax.formats.text_stream import Text

# A parser returns None for a record that its own tool marks as not to be used.
DIALECTS: dict[str, Callable[[Record, Source], Document | None]] = {
    "jsonl": jsonl.parse,
    "doccano": tool_exports.parse_doccano,
    "prodigy": tool_exports.parse_prodigy,
    "labelstudio": tool_exports.parse_label_studio,
    "spert": token_records.parse_spert,
    "pyramid": token_records.parse_pyramid,
    "oneie": token_records.parse_oneie,
    "w2ner": token_records.parse_w2ner,
    "dygie": token_records.parse_dygie,
    "biaffine": token_records.parse_biaffine,
    "gliner": token_records.parse_gliner,
    "huggingface": token_records.parse_hugging_face,
}
_ID_KEYS = ("id", "doc_key", "sent_id", "orig_id", "doc_id")


def read_records(text: Text, reading: Reading) -> Iterator[Document]:
    for number, (place, record) in enumerate(json_objects(text), start=1):
        ids = (record[key] for key in _ID_KEYS if type(record.get(key)) in (str, int))
        source = Source(place, next(ids, f"{text.id_prefix}{number}"), reading)
        dialect = reading.format or _dialect(record, source)
        reading.formats_found.add(dialect)
        if document := DIALECTS[dialect](record, source):
            yield document


def _dialect(record: Record, source: Source) -> str:
    entity, tokens = _first(record, "entities"), _first(record, "tokens")
    entity_keys = entity.keys() if isinstance(entity, dict) else set()
    has_text = "text" in record
    if (
        has_text
        and isinstance(tokens, str)
        and "label" in entity_keys
        and "text" not in entity_keys
    ):
        raise source.error(
            "it has both text and tokens, so its offsets may count either. "
            f"For characters pass {flag('format', 'jsonl')}; for tokens, spert."
        )
    if has_text and "start" in entity_keys and "label" in entity_keys:
        return "jsonl"
    if isinstance(record.get("data"), dict) and (not has_text or "annotations" in record):
        return "labelstudio"
    if "tokenized_text" in record:
        return "gliner"
    if isinstance(_first(record, "sentences"), list) and (not has_text or "doc_key" in record):
        return "biaffine" if "ners" in record else "dygie"
    if isinstance(record.get("sentence"), list):
        return "w2ner"
    if "tokens" in record and (isinstance(tokens, str) or not has_text):
        if "entity_mentions" in record:
            return "oneie"
        if "ner_tags" in record or ("tags" in record and "entities" not in record):
            return "huggingface"
        if "span" in entity_keys:
            return "pyramid"
        if "type" in entity_keys or not has_text:
            return "spert"
    if not has_text:
        keys = ", ".join(list(record)[:10]) or "none"
        raise source.error(
            f'a record needs "text" or "tokens" (see docs/formats.md); its keys: {keys}.'
        )
    if "spans" in record or ("answer" in record and "_task_hash" in record):
        return "prodigy"
    spans = [entity, _first(record, "label"), _first(record, "labels")]
    return "doccano" if any(map(tool_exports.is_doccano_span, spans)) else "jsonl"


def _first(record: Record, key: str) -> Any:
    values = record.get(key)
    return values[0] if isinstance(values, list) and values else None
