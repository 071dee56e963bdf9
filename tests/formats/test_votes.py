"""Annotators who disagree."""

import itertools
import json

import pytest

from tests.helpers import read

TEXT = "Dr Ann Lee met Bo in Lima"
ANN, DR_ANN, BO, LIMA, LIMA_ORG = (
    (3, 10, "P"),
    (0, 10, "P"),
    (15, 17, "P"),
    (21, 25, "L"),
    (21, 25, "O"),
)


def as_doccano(versions):
    return "\n".join(json.dumps({"id": 1, "text": TEXT, "label": spans}) for spans in versions)


def as_label_studio(versions):
    def result(start, end, label):
        return {"type": "labels", "value": {"start": start, "end": end, "labels": [label]}}

    annotations = [{"result": list(itertools.starmap(result, spans))} for spans in versions]
    return json.dumps([{"id": 1, "data": {"text": TEXT}, "annotations": annotations}])


def as_argilla(versions):
    responses = [
        [{"start": a, "end": b, "label": label} for a, b, label in spans] for spans in versions
    ]
    return json.dumps({"text": TEXT, "spans.responses": responses})


@pytest.mark.parametrize("export", [as_doccano, as_label_studio, as_argilla])
@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        ([[ANN, LIMA], [ANN, BO, LIMA_ORG], [DR_ANN, LIMA]], ["Ann Lee", "Lima"]),
        ([[ANN, LIMA], [ANN, BO, LIMA_ORG]], ["Ann Lee", "Bo"]),
        ([[DR_ANN, ANN], [BO], []], ["Dr Ann Lee", "Ann Lee", "Bo"]),
    ],
)
def test_votes_decide_in_any_order(export, versions, expected, tmp_path):
    for ordered in itertools.permutations(versions):
        (found,), _ = read(tmp_path, export(ordered))
        assert [entity.text for entity in found.entities] == expected
