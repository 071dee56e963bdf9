"""Tells whose conventions a record follows.

A tool's name settles only what a shape leaves open: the unit, the ends, and how copies are joined.
"""

from nner_jax.formats.fields import Record, listed
from nner_jax.formats.records import texts, tokens
from nner_jax.formats.records.spans import finished_annotations, is_span_like
from nner_jax.formats.tool_writing import MODEL_VERSION

TOKEN_TOOLS = ("spert", "pyramid", "oneie", "w2ner", "huggingface", *tokens.INCLUSIVE_TOOLS)
TOOLS = ("jsonl", "doccano", "prodigy", "labelstudio", "predictions", *TOKEN_TOOLS)


def tool_of(record: Record) -> str:
    entity, sentence = (next(iter(listed(record, key)), None) for key in ("entities", "sentences"))
    entity_keys = entity.keys() if isinstance(entity, dict) else set()
    if imported_fields(record) is not record or "annotation_id" in record:
        return "labelstudio"
    if "tokenized_text" in record:
        return "gliner"
    if isinstance(sentence, list) and ("text" not in record or "doc_key" in record):
        return "biaffine" if "ners" in record else "dygie"
    if isinstance(record.get("sentence"), list):
        return "w2ner"
    if (key := texts.token_key(record)) and not isinstance(next(iter(record[key]), ""), list):
        if "entity_mentions" in record:
            return "oneie"
        if tokens.tag_keys(record, key):
            return "huggingface"
        if "span" in entity_keys:
            return "pyramid"
        if "type" in entity_keys or "text" not in record:
            return "spert"
    if "_task_hash" in record or isinstance(record.get("spans"), list):
        return "prodigy"
    usual = (record.get(key) for key in ("label", "labels", "annotations"))
    is_doccano = any(x == [] or (isinstance(x, list) and is_span_like(x)) for x in usual)
    is_doccano |= "Comments" in record or "start_offset" in entity_keys or isinstance(entity, list)
    return "doccano" if is_doccano and "passages" not in record else "jsonl"


def imported_fields(record: Record) -> Record:
    """Where the text is: Label Studio keeps the imported columns in "data"."""
    may_be_task = "text" not in record or "annotations" in record
    return record["data"] if may_be_task and isinstance(record.get("data"), dict) else record


def is_unannotated(task: Record, tool: str) -> bool:
    if tool != "labelstudio":  # Argilla's has no response.
        responses = [value for key, value in task.items() if key.endswith(".responses")]
        return bool(responses) and all(value is None for value in responses)
    annotations = [*listed(task, "annotations"), *listed(task, "completions")]
    return imported_fields(task) is not task and not finished_annotations(annotations)


def is_our_task(task: Record) -> bool:
    """Whether a task is as `--to=labelstudio` wrote it, so that its predictions are its content."""
    (prediction, *_) = listed(task, "predictions") or [None]
    version = prediction.get("model_version") if isinstance(prediction, dict) else None
    return version == MODEL_VERSION and task.keys() == {"data", "predictions"}
