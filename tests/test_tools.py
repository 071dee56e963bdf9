"""Tables, annotation tools, spaCy and process pools."""

import csv
import json
import logging
import multiprocessing
import pickle
import re
import shlex
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor

import pandas
import pytest
import spacy

import nner_jax
from nner_jax import Document, Entity
from tests import helpers
from tests.helpers import ROOT, documents, keys, write_corpus

SCORED = [
    Document(
        "😀他在北京\r\n=1+1",
        (Entity(3, 5, "LOC", "北京", 0.5), Entity(7, 11, "@X", "=1+1", 0.25)),
        "007",
    ),
    Document("nothing", (), "-8"),
]


@pytest.mark.parametrize("ending", ["csv", "tsv", "parquet"])
def test_a_table_has_a_row_for_each_entity(cli, tmp_path, ending):
    output = tmp_path / f"out.{ending}"
    _, _, err = cli(
        "convert", f"--input={write_corpus(tmp_path / 'in', SCORED)}", f"--output={output}"
    )
    assert "which have no row: 1" in err
    if ending == "parquet":
        pandas.testing.assert_frame_equal(pandas.read_parquet(output), nner_jax.to_frame(SCORED))
        assert nner_jax.to_frame(SCORED).values.tolist()[1] == ["007", 7, 11, "@X", "=1+1", 0.25]
        return
    with output.open(newline="", encoding="utf-8-sig") as stream:
        assert list(csv.reader(stream, delimiter="," if ending == "csv" else "\t")) == [
            ["id", "start", "end", "label", "text", "score"],
            ["007", "3", "5", "LOC", "北京", "0.5"],
            ["007", "7", "11", "'@X", "'=1+1", "0.25"],
        ]


def test_predict_reads_parquet(cli, trained, tmp_path):
    columns = {
        "key": ["007", "8"],
        "note": ["Tax", None],
        "day": pandas.to_datetime(["2020-01-02"] * 2),
    }
    pandas.DataFrame(columns).to_parquet(tmp_path / "a.parquet")
    flags = f"--input={tmp_path / 'a.parquet'}", "--text_column=note", "--id_column=key", "--to=tsv"
    _, out, _ = cli("predict", f"--model={trained}", *flags)
    assert [line.split("\t")[:5] for line in out.splitlines()[1:]] == [
        ["007", "0", "3", "protein", "Tax"]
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


@pytest.mark.parametrize(
    ("module", "arguments", "extra"),
    [
        ("pyarrow", ["convert", "--input=demo:dev", "--output=a.parquet"], "tables"),
        ("spacy", ["inspect", f"--input={ROOT}/tests/cases/spacy-docbin/input.spacy"], "spacy"),
        ("uvicorn", ["serve"], "serve"),
        ("gcsfs", ["inspect", "--input=gs://absent/a"], "gcs"),
    ],
)
def test_a_missing_extra_is_named(cli, monkeypatch, module, arguments, extra):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "nner_jax.serving.server", raising=False)
    status, _, err = cli(*arguments)
    assert (status, f"'.[{extra}]'" in err) == (2, True)


def test_the_spacy_pipe(trained, tmp_path, caplog):
    folder, nlp = shutil.copytree(trained / "model", tmp_path / "model"), spacy.blank("en")
    nlp.add_pipe("nner_jax", config={"model": str(folder)})
    for _ in range(2):
        nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(folder)
    nlp = spacy.load(tmp_path / "pipeline")
    docs = nlp.pipe([each.text for each in documents()], batch_size=4)
    spans = [{(s.start_char, s.end_char, s.label_) for s in doc.spans["sc"]} for doc in docs]
    assert spans == keys(documents())

    glued = spacy.tokens.Doc(nlp.vocab, ["The", "IL-2 gene", "is", "active", "in", "T", "cells."])
    with caplog.at_level(logging.WARNING, "nner_jax"):
        group = nlp(glued).spans["sc"]
    assert (group[1].text, group[1].label_, group.attrs["offsets"][1]) == (
        "IL-2 gene",
        "protein",
        (4, 8),
    )
    assert "'IL-2' cuts a token" in caplog.text


def test_a_model_can_be_pickled(trained):
    model = nner_jax.load(trained)
    assert pickle.loads(content := pickle.dumps(model)) is pickle.loads(content) is not model
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(model.predict, documents()).result() == model.predict(documents())


def test_the_commands_of_the_loop(cli, tmp_path, monkeypatch):
    """People's part is played by taking each prediction for an annotation."""
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "first.json", documents(helpers.SENTENCES[:4]))
    write_corpus(tmp_path / "gold.json")
    pandas.DataFrame({"key": range(6), "abstract": [d.text for d in documents()]}).to_csv(
        "texts.csv"
    )
    tiny = [
        "encoder.vectors=",
        "encoder.word_size=16",
        "encoder.hidden_size=16",
        "encoder.characters=false",
    ]
    tiny += ["head.hidden_size=24", "train.learning_rate=0.03", "train.eval_every=999"]
    commands = re.findall(r"(?m)^    nner-jax (.*)", (ROOT / "docs/loop.md").read_text())
    for arguments in map(shlex.split, commands):
        if arguments[0] in ("serve", "audit") or "--shared_only" in arguments:
            nner_jax.flags.parse(arguments)  # Other tests run them.
            continue
        status, _, err = cli(
            *arguments, *(f"--config.{x}" for x in tiny if arguments[0] == "train")
        )
        assert status == 0, err
        if "--to=labelstudio" in arguments:
            tasks = (tmp_path / "tasks.json").read_text()
            (tmp_path / "second.json").write_text(tasks.replace('"predictions"', '"annotations"'))
    assert "Baseline: F1" in (tmp_path / "errors.html").read_text()
    assert "protein" in set(pandas.read_csv("entities.csv")["label"])


def test_version(cli):
    assert re.fullmatch(r"nner-jax \d+\.\d+\.\d+\n", cli("--version")[1])


def test_spacys_processes_work_after_loading_and_fail_at_once_after_use(trained, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("nner_jax", config={"model": str(trained)})
    nlp.to_disk(tmp_path / "nlp")
    program = f"""
import spacy, sys
nlp = spacy.load({str(tmp_path / "nlp")!r})
print([len(doc.spans["sc"]) for doc in nlp.pipe(["Tax"] * 2, n_process=2, batch_size=1)])
nlp("Tax")
list(nlp.pipe(["Tax"] * 2, n_process=2, batch_size=1))
"""
    out, err = helpers.finish(helpers.start(prelude=program), 1)
    assert (out, 'set_start_method("spawn")' in err) == ("[1, 1]\n", True)
