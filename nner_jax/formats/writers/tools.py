"""Documents as annotation tools import them, so that people can correct a model's entities."""

import json
import statistics
import tempfile
from collections.abc import Iterable

from nner_jax.core.document import Document, Entity
from nner_jax.core.nesting import depth
from nner_jax.core.notes import Notes
from nner_jax.formats.fields import Record
from nner_jax.formats.jsonl import to_line
from nner_jax.formats.units import utf16_offsets
from nner_jax.system.atomic import open_output

MODEL_VERSION = "nner-jax"


def write_label_studio(documents: Iterable[Document], output: str, notes: Notes) -> None:
    with open_output(output) as stream:
        stream.write("[\n")
        separator = ""
        for document in documents:
            stream.write(separator + to_line(label_studio_task(document)))
            separator = ","
        stream.write("]\n")


def label_studio_task(document: Document) -> Record:
    data = {**document.extra, "id": document.id, "text": document.text}
    return {"data": data, "predictions": [label_studio_prediction(document)]}


def label_studio_prediction(
    document: Document, control: str = "label", target: str = "text", version: str = MODEL_VERSION
) -> Record:
    """Its offsets count code points. `control` and `target` name the project's Labels and Text."""
    prediction: Record = {"model_version": version}
    if scores := [entity.score for entity in document.entities if entity.score is not None]:
        prediction["score"] = round(statistics.fmean(scores), 6)
    prediction["result"] = [
        {"id": f"e{number}", "from_name": control, "to_name": target, **_region(entity)}
        for number, entity in enumerate(document.entities, start=1)
    ]
    return prediction


def _region(entity: Entity) -> Record:
    value = {"start": entity.start, "end": entity.end, "text": entity.text}
    region: Record = {"type": "labels", "value": {**value, "labels": [entity.label]}}
    if entity.score is not None:
        region["score"] = entity.score
    if entity.kb_id:
        region["meta"] = {"text": [entity.kb_id]}
    return region


def write_doccano(documents: Iterable[Document], output: str, notes: Notes) -> None:
    """Its import needs the same keys in every record, and only the end shows them all."""
    all_keys: Record = {}
    with open_output(output) as stream, tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        for document in documents:
            record = doccano_record(document)
            all_keys |= dict.fromkeys(record)
            print(json.dumps(record), file=spool)
            if depth(document.entities) > 1:
                kind = "documents with nested entities, for which doccano must allow overlapping"
                notes.lose(kind, str(document.id))
        spool.seek(0)
        stream.writelines(to_line(all_keys | json.loads(line)) for line in spool)


def doccano_record(document: Document) -> Record:
    """Its offsets count UTF-16 units. doccano keeps the other fields, and exports them again."""
    move = utf16_offsets(document.text)
    spans = [[move(entity.start), move(entity.end), entity.label] for entity in document.entities]
    record: Record = {"id": document.id, "text": document.text, "label": spans, "offsets": "utf16"}
    for key, name in {"scores": "score", "kb_ids": "kb_id", "canonicals": "canonical"}.items():
        values = [getattr(entity, name) for entity in document.entities]
        if any(value is not None for value in values):
            record[key] = values
    return record | {key: value for key, value in document.extra.items() if key not in record}
