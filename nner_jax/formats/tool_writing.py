"""Documents as annotation tools import them, so that people can correct a model's entities."""

import statistics
from collections.abc import Mapping

from nner_jax.document import Document
from nner_jax.formats.fields import Record
from nner_jax.formats.offsets import utf16_offsets

MODEL_VERSION = "nner-jax"


def label_studio_task(document: Document) -> Record:
    data = {**document.extra, "id": document.id, "text": document.text}
    return {"data": data, "predictions": [label_studio_prediction(document)]}


def label_studio_prediction(
    document: Document, control: str = "label", target: str = "text", version: str = MODEL_VERSION
) -> Record:
    """Its offsets count code points. `control` and `target` name the project's Labels and Text."""

    def scored(score: float | None) -> Mapping[str, float]:
        return {} if score is None else {"score": score}

    result = [
        {
            "id": f"e{number}",
            "from_name": control,
            "to_name": target,
            "type": "labels",
            "value": {"start": e.start, "end": e.end, "text": e.text, "labels": [e.label]},
            **scored(e.score),
            **({"meta": {"text": [e.kb_id]}} if e.kb_id else {}),
        }
        for number, e in enumerate(document.entities, start=1)
    ]
    scores = [entity.score for entity in document.entities if entity.score is not None]
    mean = round(statistics.fmean(scores), 6) if scores else None
    return {"model_version": version, **scored(mean), "result": result}


def doccano_record(document: Document) -> Record:
    """Its offsets count UTF-16 units. doccano keeps the other fields, and exports them again."""
    move = utf16_offsets(document.text)
    spans = [[move(e.start), move(e.end), e.label] for e in document.entities]
    record: Record = {"id": document.id, "text": document.text, "label": spans, "offsets": "utf16"}
    for key, name in {"scores": "score", "kb_ids": "kb_id"}.items():
        if any(getattr(entity, name) is not None for entity in document.entities):
            record[key] = [getattr(entity, name) for entity in document.entities]
    return record | {key: value for key, value in document.extra.items() if key not in record}
