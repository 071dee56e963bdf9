import json

import pytest

import nner_jax
from tests.helpers import documents
from tests.processes import finish, start


@pytest.fixture
def names(tmp_path):
    rows = ["name,label,id", "IL-2,protein,P1", "IL-2,drug,D1", "ataxia-telangiectasia,Disease,M1"]
    (tmp_path / "names.csv").write_text("\n".join(rows))
    return tmp_path / "names.csv"


def test_a_list_alone_needs_no_jax_and_follows_abbreviations(names):
    text = "--text=A-T is rare. Ataxia-telangiectasia (A-T), not A-TP."
    process = start(
        "predict",
        "--model=none",
        f"--names={names}",
        text,
        prelude="import sys; sys.modules['jax'] = None",
    )
    entities = json.loads(finish(process)[0])["entities"]
    assert [(e["start"], e["kb_id"]) for e in entities] == [(0, "M1"), (13, "M1"), (36, "M1")]


def test_a_model_chooses_among_a_names_labels_and_gets_its_id(trained, names):
    (document,) = nner_jax.load(trained).predict(documents()[0].text, names=names)
    assert [(e.text, e.label, e.kb_id) for e in document.entities] == [
        ("IL-2 gene", "DNA", None),
        ("IL-2", "protein", "P1"),
        ("T cells", "cell", None),
    ]


def test_labels_are_renamed_and_chosen(trained, corpus, tmp_path, cli):
    chosen = "--rename=DNA=Gene,protein=Gene", "--labels=Gene"
    for command in (["convert"], ["predict", f"--model={trained}"]):
        first = json.loads(cli(*command, f"--input={corpus}", *chosen)[1].splitlines()[0])
        assert [(e["text"], e["label"]) for e in first["entities"]] == [
            ("IL-2 gene", "Gene"),
            ("IL-2", "Gene"),
        ]
        status, _, err = cli(*command, f"--input={corpus}", "--labels=Gene")
        assert (status, "DNA, cell, protein" in err) == (2, True)
    gold, report = tmp_path / "gold.jsonl", tmp_path / "report.json"
    cli("convert", f"--input={corpus}", chosen[0], f"--output={gold}")
    for system in (f"--model={trained}", f"--predictions={corpus}"):
        assert cli("evaluate", f"--input={gold}", system, *chosen, f"--output={report}")[0] == 0
        scores = json.loads(report.read_text())
        assert (scores["f1"], scores["gold"], list(scores["by_label"])) == (1, 10, ["Gene"])
        assert not any(scores.get("out_of_reach", {}).values())
