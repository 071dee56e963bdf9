"""The exports of annotation tools, which count characters."""

from typing import Any

from nner_jax.document import Document
from nner_jax.errors import brief
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.fields import Record, field, fields, items, row
from nner_jax.formats.offsets import Mention


def is_doccano_span(value: Any) -> bool:
    if isinstance(value, dict):
        return "start_offset" in value or {"start", "labels"} <= value.keys()
    return isinstance(value, list)


def parse_doccano(record: Record, source: Source) -> Document:
    mentions = []
    for key in ("label", "labels", "entities"):
        for span in items(record, key, source):
            if not isinstance(span, dict):
                mentions.append(Mention(*row(span, "start, end, label", source)))
            elif "labels" in span:  # Label Studio's JSON-MIN has the same outline.
                mentions += _label_studio_mentions(span, source)
            else:
                mentions.append(Mention(*fields(span, "start_offset end_offset label", source)))
    return from_text(field(record, "text", str, source), mentions, source)


def parse_prodigy(record: Record, source: Source) -> Document | None:
    if not _is_accepted(record, source):
        source.note(
            "records whose answer is not accept, left out", record["answer"], loses_document=True
        )
        return None
    mentions = []
    for span in items(record, "spans", source):
        mention = Mention(*fields(span, "start end label", source))._replace(text=span.get("text"))
        if _is_accepted(span, source):
            mentions.append(mention)
        else:
            source.note("spans whose answer is not accept, left out", mention.label)
    return from_text(field(record, "text", str, source), mentions, source)


def _is_accepted(record: Record, source: Source) -> bool:
    answer = record.get("answer", "accept")
    if answer not in ("accept", "reject", "ignore"):
        raise source.error(f'"answer" is {brief(answer)}, but must be accept, reject or ignore.')
    return bool(answer == "accept")


def parse_label_studio(record: Record, source: Source) -> Document | None:
    data = field(record, "data", dict, source)
    text = field(data, next(iter(data)) if len(data) == 1 else "text", str, source)
    finished = [
        annotation
        for annotation in items(record, "annotations", source)
        if not (isinstance(annotation, dict) and annotation.get("was_cancelled"))
    ]
    if not finished:
        # Nobody said that it has no entities, so it must not teach or test that.
        fate = "left out" if source.reading.gold else "kept without entities"
        source.note(f"tasks with no finished annotation, {fate}")
        return None if source.reading.gold else from_text(text, [], source)
    if len(finished) > 1:
        source.note("tasks with several annotations, of which the ground truth or last counts")
    truths = [a for a in finished if isinstance(a, dict) and a.get("ground_truth")]
    mentions = []
    for result in field((truths or finished)[-1], "result", list, source):
        is_relation = isinstance(result, dict) and result.get("type") == "relation"
        value = {} if is_relation else field(result, "value", dict, source)
        if "labels" in value:
            mentions += _label_studio_mentions(value, source)
        else:
            source.note("results that are no labelled spans, left out", result.get("type"))
    return from_text(text, mentions, source)


def _label_studio_mentions(value: Record, source: Source) -> list[Mention]:
    start, end = fields(value, "start end", source)
    labels = field(value, "labels", list, source)
    if not labels:
        source.note("spans without a label, left out", value.get("text"))
    return [Mention(start, end, label, value.get("text")) for label in labels]
