"""Files that a release wrote still open. Never rewrite them: a new format gets a new folder."""

import json
import shutil

import pytest

import nner_jax
from nner_jax.config import DataConfig, resolve, validate
from nner_jax.config.versions import RULES, Command, as_begun, completed
from nner_jax.training.splits import load_splits
from tests.helpers import ROOT, checkpoints, metrics, tiny_config

VERSION_1 = ROOT / "tests/fixtures/version_1"


@pytest.mark.parametrize(
    "name", ["version_1/lstm_rbm", "version_1/transformer_bensc", "version_2/composed_with_kept"]
)
def test_a_model_predicts_what_it_did(name):
    expected = nner_jax.read(VERSION_1.parent / f"{name}.predicted.jsonl")
    found = nner_jax.load(VERSION_1.parent / name).predict([each.text for each in expected])
    ours, theirs = (
        {(each.text, e.key): e.score for each in documents for e in each.entities}
        for documents in (found, expected)
    )
    assert len(theirs) >= 10
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_a_checkpoint_resumes_with_the_losses_of_the_unbroken_run(tmp_path, monkeypatch):
    monkeypatch.chdir(VERSION_1)  # The config names its corpus from here.
    workdir = shutil.copytree(VERSION_1 / "lstm_rbm", tmp_path / "run")
    assert checkpoints(workdir) == [240]
    config = json.loads((workdir / "run.json").read_text())["config"]
    del config["head"]["form"], config["train"]["patience"]  # Their defaults have changed since.
    results = nner_jax.train(config, workdir)
    assert json.loads((workdir / "run.json").read_text())["format_version"] == 1
    assert (results["dev"]["f1"], checkpoints(workdir)) == (1, [240, 250])
    expected = json.loads((VERSION_1 / "lstm_rbm.last_loss.json").read_text())
    assert metrics(workdir, "train/loss") == [(250, pytest.approx(expected, rel=0.01))]


def test_an_old_workdir_keeps_its_held_out_split(tmp_path):
    rows = "".join(f"a{number} DT O\nb NN B-X\n\n" for number in range(30))
    (tmp_path / "one").write_text(f"-DOCSTART-\n\n{rows}")
    released = {
        VERSION_1 / "corpus.jsonl": "b34e3ce2dfba6395",
        tmp_path / "one": "93556166503f9ecf",
    }
    for path, fingerprint in released.items():
        splits = load_splits(DataConfig(train=str(path)), 3, RULES[1])
        assert splits.fingerprints(RULES[1])["dev"].endswith(fingerprint)


def test_the_command_of_each_released_config_still_resumes_its_run():
    for name, saved in json.loads((VERSION_1 / "bundled_configs.json").read_text()).items():
        recorded = validate(completed(saved, 1))
        assert as_begun(resolve(name, {}), Command(name), recorded, 1) == recorded, name
        for given in ({"train.epochs": 77}, {"train.average": 0.995}):  # The second was retuned.
            command = Command(name, tuple(given))
            assert as_begun(resolve(name, given), command, recorded, 1) != recorded


def test_a_bundled_config_keeps_its_tuning_but_no_key_that_a_command_gave():
    recorded, now = resolve("custom", {"train.warmup": 0.2}), resolve("custom", {})
    assert as_begun(now, Command("custom"), recorded, 3, Command("custom")) == recorded
    for earlier in (Command("custom", ("train.warmup",)), Command("demo"), Command()):
        assert as_begun(now, Command("custom"), recorded, 3, earlier) == now


def test_a_taught_workdir_resumes_with_the_losses_of_the_unbroken_run(tmp_path, monkeypatch):
    """Its teacher lacks a label, and its text has lines: both are learned otherwise since."""
    monkeypatch.chdir(VERSION_1.parent / "version_2")
    workdir = shutil.copytree("taught", tmp_path / "run")
    nner_jax.train(json.loads((workdir / "run.json").read_text())["config"], workdir)
    with open("taught.last_loss.json") as expected:
        assert metrics(workdir, "train/loss")[-1] == (30, pytest.approx(json.load(expected), 1e-3))


def test_a_run_from_the_released_genia_resumes_with_todays(corpus, tmp_path):
    config = tiny_config(corpus)
    overrides = {"init_from": "genia", "train.max_steps": 1}
    results, record = nner_jax.train(config, tmp_path, overrides), tmp_path / "run.json"
    run = json.loads(record.read_text())
    run["corpus"]["init_from"] = "sha256 921d5060791679ad"
    record.write_text(json.dumps(run))
    assert nner_jax.train(config, tmp_path, overrides)["dev"] == results["dev"]
