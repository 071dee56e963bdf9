"""What reading passes over is counted, and an input of nothing else is an error."""

import json

import pytest

import nner_jax
from tests.helpers import document, write_corpus

BRAT = """T1\tP 0 3\tAnn
T2\tP 12 14\tBo
T3\tL 0 3;12 14\tAnn Bo
T4\tMeet 4 7\tmet
R1\tKnows Arg1:T1 Arg2:T2
R2\tLikes Arg1:T1 Arg2:T2
E1\tMeet:T4 Agent:T1
"""


@pytest.fixture
def brat(tmp_path):
    (tmp_path / "a.txt").write_text("Ann met old Bo")
    (tmp_path / "a.ann").write_text(BRAT)
    return tmp_path / "a.ann"


def test_a_discontinuous_entity_is_missed_unless_its_label_is_left_out(brat, cli, tmp_path):
    gold, found = tmp_path / "gold.jsonl", tmp_path / "found.jsonl"
    cli("convert", f"--input={brat}", f"--output={gold}")
    write_corpus(found, [document("Ann met old Bo", (0, 3, "P"), (12, 14, "P"))])
    report = nner_jax.evaluate(gold, predictions=found, baseline=found)
    assert report["recall"] == report["baseline"]["recall"] == report["partial"]["recall"] == 2 / 3
    assert report["by_label"]["L"]["gold"] == 1
    output = tmp_path / "report.json"
    cli("evaluate", f"--input={gold}", f"--predictions={found}", "--labels=P", f"--output={output}")
    assert json.loads(output.read_text())["recall"] == 1


def test_convert_counts_relations_and_events(brat, cli, tmp_path):
    _, _, err = cli("convert", f"--input={brat}")
    assert "relations, passed over: 2" in err
    assert "events, passed over: 1" in err
    record = {"tokens": ["Ann", "Bo"], "entities": [{"type": "P", "start": 0, "end": 1}]}
    (tmp_path / "b.json").write_text(json.dumps([record | {"relations": [{"head": 0}] * 3}]))
    assert "relations, passed over: 3" in cli("convert", f"--input={tmp_path / 'b.json'}")[2]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.css": "p {}", "b.css": "a {}"}, "skipped: 2"),
        ({"a.json": "[]"}, "no document was read"),
        ({"a.xml": "<PubmedArticleSet></PubmedArticleSet>"}, "as pubmed"),
    ],
)
def test_an_input_without_a_document_is_an_error(files, cause, cli, tmp_path):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    status, out, err = cli("convert", f"--input={tmp_path}")
    assert (status, out, cause in err) == (2, "", True)


def test_a_late_id_has_its_column(cli, tmp_path):
    plain = {"text": "a", "entities": [{"start": 0, "end": 1, "label": "X"}]}
    linked = {"text": "a", "entities": [{"start": 0, "end": 1, "label": "X", "kb_id": "Q1"}]}
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, [plain] * 50_001 + [linked])))
    assert "Q1" in cli("convert", f"--input={tmp_path / 'a.jsonl'}", "--to=tsv")[1][-30:]
