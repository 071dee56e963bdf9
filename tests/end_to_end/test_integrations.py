"""Tables, annotation tools, spaCy and process pools."""

import logging
import multiprocessing
import pickle
import re
import shlex
import shutil
from concurrent.futures import ProcessPoolExecutor

import pandas
import spacy

import nner_jax
from nner_jax.cli import parsing
from nner_jax.pipeline.model import pipeline_of
from tests import helpers
from tests.helpers import ROOT, documents, keys, write_corpus
from tests.processes import finish, start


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


def test_a_model_can_be_pickled(trained, tmp_path):
    model = nner_jax.load(trained)
    content = pickle.dumps(model)
    first, second = pickle.loads(content), pickle.loads(content)
    assert pipeline_of(first) is pipeline_of(second)  # So it is compiled once.
    first.threshold = 1
    assert second.threshold == pickle.loads(content).threshold == model.threshold
    second.save(tmp_path)
    assert (tmp_path / "README.md").read_text() == (trained / "model/README.md").read_text()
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
            parsing.parse(arguments)  # Other tests run them.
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
    out, err = finish(start(prelude=program), 1)
    assert (out, 'set_start_method("spawn")' in err) == ("[1, 1]\n", True)
