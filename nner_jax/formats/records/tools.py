"""Tells whose conventions a record follows.

A tool's name settles only what a shape leaves open: the unit, the ends, and how copies are joined.
"""

from collections.abc import Container

from nner_jax.formats.fields import Record, first_item, list_under
from nner_jax.formats.records import texts, tokens
from nner_jax.formats.records.roles import is_span_like
from nner_jax.formats.records.spans import finished_annotations
from nner_jax.formats.records.tokens import TOKEN_TOOLS
from nner_jax.formats.writers.tools import MODEL_VERSION

TOOLS = ("jsonl", "doccano", "prodigy", "labelstudio", "predictions", *TOKEN_TOOLS)


def tool_of(record: Record) -> str:
    entity = first_item(record, "entities")
    entity_keys = entity.keys() if isinstance(entity, dict) else set()
    if imported_fields(record) is not record or "annotation_id" in record:
        return "labelstudio"
    if research_code := _token_tool(record, entity_keys):
        return research_code
    if "_task_hash" in record or isinstance(record.get("spans"), list):
        return "prodigy"
    usual = (record.get(key) for key in ("label", "labels", "annotations"))
    lists = [value for value in usual if isinstance(value, list)]
    is_doccano = any(not spans or is_span_like(spans) for spans in lists)
    is_doccano |= "Comments" in record or "start_offset" in entity_keys or isinstance(entity, list)
    return "doccano" if is_doccano and "passages" not in record else "jsonl"


def _token_tool(record: Record, entity_keys: Container[str]) -> str:
    """One of `TOKEN_TOOLS`, or else ""."""
    if "tokenized_text" in record:
        return "gliner"
    has_sentences = isinstance(first_item(record, "sentences"), list)
    if has_sentences and ("text" not in record or "doc_key" in record):
        return "biaffine" if "ners" in record else "dygie"
    if isinstance(record.get("sentence"), list):
        return "w2ner"
    key = texts.token_key(record)
    if not key or isinstance(first_item(record, key), list):
        return ""
    if "entity_mentions" in record:
        return "oneie"
    if tokens.tag_keys(record, key):
        return "huggingface"
    if "span" in entity_keys:
        return "pyramid"
    return "spert" if "type" in entity_keys or "text" not in record else ""


def imported_fields(record: Record) -> Record:
    """Where the text is: Label Studio keeps the imported columns in "data"."""
    may_be_task = "text" not in record or "annotations" in record
    return record["data"] if may_be_task and isinstance(record.get("data"), dict) else record


def is_unannotated(task: Record, tool: str) -> bool:
    if tool != "labelstudio":  # Argilla's has no response.
        responses = [value for key, value in task.items() if key.endswith(".responses")]
        return bool(responses) and all(value is None for value in responses)
    annotations = [*list_under(task, "annotations"), *list_under(task, "completions")]
    return imported_fields(task) is not task and not finished_annotations(annotations)


def is_our_task(task: Record) -> bool:
    """Whether a task is as `--to=labelstudio` wrote it, so that its predictions are its content."""
    prediction = first_item(task, "predictions")
    version = prediction.get("model_version") if isinstance(prediction, dict) else None
    return version == MODEL_VERSION and task.keys() == {"data", "predictions"}
