import csv
import json

import pandas
import pytest

import nner_jax
from nner_jax import Document, Entity
from tests.helpers import keys, write_corpus

SCORED = [
    Document(
        "😀他在北京\r\n=1+1",
        (Entity(3, 5, "LOC", "北京", 0.5), Entity(7, 11, "@X", "=1+1", 0.25)),
        "007",
    ),
    Document("nothing", (), "-8"),
]


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("a.txt", "1|t|Ab cd\n1|a|x\n1\t0\t2\tAb\tX\tD1\n1\t3\t5\tcd\tX\t-1\n", ["D1", None]),
        (
            "a.json",
            '{"text": "Ab", "ents": [{"start": 0, "end": 2, "label": "X", "kb_id": "Q1"}]}',
            ["Q1"],
        ),
        (
            "a.xml",
            "<collection><document><id>1</id><passage><offset>0</offset><text>Ab</text><annotation>"
            '<infon key="type">X</infon><infon key="MESH">D1</infon>'
            '<location offset="0" length="2"/>'
            "<text>Ab</text></annotation></passage></document></collection>",
            ["D1"],
        ),
        (
            "a.tsv",
            "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.NamedEntity|identifier|value\n\n"
            "1-1\t0-2\tAb\t*[1]|Q\\_2[2]\tX[1]|Y[2]\t\n",
            [None, "Q_2"],
        ),
    ],
    ids=["pubtator", "spacy", "bioc", "webanno"],
)
def test_ids_are_read_and_written(tmp_path, cli, name, content, ids):
    (tmp_path / name).write_text(content)
    for to in ("jsonl", "brat", "labelstudio"):
        assert (
            cli("convert", f"--input={tmp_path / name}", f"--output={tmp_path / to}", f"--to={to}")[
                0
            ]
            == 0
        )
        assert [e.kb_id for e in nner_jax.read(tmp_path / to)[0].entities] == ids
    header, *rows = cli("convert", f"--input={tmp_path / name}", "--to=tsv")[1].splitlines()
    assert [row.split("\t")[6] or None for row in [header, *rows]] == ["kb_id", *ids]


@pytest.mark.parametrize("ending", ["csv", "tsv", "parquet"])
def test_a_table_has_a_row_for_each_entity(cli, tmp_path, ending):
    output = tmp_path / f"out.{ending}"
    _, _, err = cli(
        "convert", f"--input={write_corpus(tmp_path / 'in', SCORED)}", f"--output={output}"
    )
    assert "which have no row: 1" in err
    if ending == "parquet":
        pandas.testing.assert_frame_equal(pandas.read_parquet(output), nner_jax.to_frame(SCORED))
        assert nner_jax.to_frame(SCORED).values.tolist()[1][:6] == [
            "007",
            7,
            11,
            "@X",
            "=1+1",
            0.25,
        ]
        return
    with output.open(newline="", encoding="utf-8-sig") as stream:
        assert list(csv.reader(stream, delimiter="," if ending == "csv" else "\t")) == [
            ["id", "start", "end", "label", "text", "score", "kb_id", "canonical", "link_score"],
            ["007", "3", "5", "LOC", "北京", "0.5", "", "", ""],
            ["007", "7", "11", "'@X", "'=1+1", "0.25", "", "", ""],
        ]


@pytest.mark.parametrize("tool", ["labelstudio", "doccano"])
def test_tasks_count_in_the_tools_unit_and_read_back(cli, tmp_path, tool):
    source, output = write_corpus(tmp_path / "in", SCORED), tmp_path / "out.json"
    cli("convert", f"--input={source}", f"--to={tool}", f"--output={output}")
    found = nner_jax.read(output)
    assert ([(each.id, each.text) for each in found], keys(found)) == (
        [(d.id, d.text) for d in SCORED],
        keys(SCORED),
    )
    if tool == "doccano":
        assert json.loads(output.read_text().split("\n")[0])["label"][0] == [4, 6, "LOC"]
        return
    (prediction,) = json.loads(output.read_text())[0]["predictions"]
    assert (prediction["score"], prediction["result"][0]["value"]["start"], found) == (
        0.375,
        3,
        SCORED,
    )
    assert (
        "no entity was read" in cli("evaluate", f"--input={output}", f"--predictions={source}")[2]
    )
