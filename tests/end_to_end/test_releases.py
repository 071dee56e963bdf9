"""Files that a release wrote still open. Never rewrite them: a new format gets a new folder."""

import json
import logging
import shutil

import pytest

import nner_jax
from nner_jax.config import DataConfig
from nner_jax.sources.splits import load_splits
from nner_jax.storage.workdir import read_record
from nner_jax.system.paths import as_path
from tests.helpers import ROOT, checkpoints, metrics, tiny_config, weights

FIXTURES = ROOT / "tests/fixtures"
MODELS = [
    "version_1/lstm_rbm",
    "version_1/transformer_bensc",
    "version_2/composed_with_kept",
    "version_3/with_kept",
]


@pytest.fixture
def fixtures(tmp_path):
    """A copy of them all, since their configs name each other's files."""
    return shutil.copytree(FIXTURES, tmp_path / "fixtures")


def recorded_config(workdir):
    return json.loads((workdir / "run.json").read_text())["config"]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_predicts_what_it_did_and_so_does_its_copy(name, tmp_path):
    def scores(documents):
        return {(d.text, entity.key): entity.score for d in documents for entity in d.entities}

    expected = nner_jax.read(FIXTURES / f"{name}.predicted.jsonl")
    texts = [document.text for document in expected]
    assert len(scores(expected)) >= 10
    nner_jax.load(FIXTURES / name).save(tmp_path / "copy")
    for folder in (FIXTURES / name, tmp_path / "copy"):
        found = nner_jax.load(folder).predict(texts)
        assert scores(found) == pytest.approx(scores(expected), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "resumed_at", "last_step", "tolerance"),
    [
        ("version_1/lstm_rbm", 240, 250, 0.5),  # That release drew its dropout otherwise.
        ("version_2/taught", 20, 30, 0.3),  # That one learned from a teacher otherwise.
        ("version_3/evaluated", 31, 40, 0.03),  # The last mean now lacks step 31.
        ("version_3/unevaluated", 21, 40, 1e-3),
    ],
)
def test_an_unfinished_run_goes_on(
    name, resumed_at, last_step, tolerance, fixtures, monkeypatch, caplog
):
    workdir = fixtures / name
    monkeypatch.chdir(workdir.parent)
    with caplog.at_level(logging.INFO, "nner_jax"):
        nner_jax.train(recorded_config(workdir), workdir)
    assert f"Resuming at step {resumed_at} of {last_step}" in caplog.text
    unbroken = json.loads((fixtures / f"{name}.last_loss.json").read_text())
    assert metrics(workdir, "train/loss")[-1] == (last_step, pytest.approx(unbroken, tolerance))
    assert nner_jax.load(workdir).labels


def test_a_run_keeps_the_value_of_a_default_that_has_changed(fixtures, monkeypatch):
    workdir = fixtures / "version_1/lstm_rbm"
    monkeypatch.chdir(workdir.parent)
    config = recorded_config(workdir)
    del config["head"]["form"]
    assert nner_jax.train(config, workdir)["dev"]["f1"] == 1
    assert recorded_config(workdir)["head"]["form"] == "factored"


def test_an_old_run_needs_no_longer_the_model_that_it_started_from(fixtures, monkeypatch):
    workdir = fixtures / "version_3/evaluated"
    monkeypatch.chdir(workdir.parent)
    shutil.rmtree(fixtures / "version_1/lstm_rbm")
    labels = nner_jax.load(workdir).labels
    nner_jax.train(recorded_config(workdir), workdir)
    assert checkpoints(workdir)[-1] == 40
    assert nner_jax.load(workdir).labels == labels


def test_a_run_goes_on_after_its_bundled_start_has_been_replaced(corpus, tmp_path, monkeypatch):
    bundled = tmp_path / "bundled"
    monkeypatch.setattr("nner_jax.storage.locating.BUNDLED_MODELS", bundled)
    shutil.copytree(FIXTURES / "version_1/lstm_rbm/model", bundled / "genia")
    overrides = {"init_from": "genia", "train.max_steps": 4, "train.checkpoint_every": 2}
    nner_jax.train(tiny_config(corpus), tmp_path / "run", overrides)
    unbroken = weights(tmp_path / "run")
    for name in ("model", "checkpoints/4"):
        shutil.rmtree(tmp_path / "run" / name)
    shutil.copytree(FIXTURES / "version_3/with_kept", bundled / "genia", dirs_exist_ok=True)
    nner_jax.train(tiny_config(corpus), tmp_path / "run", overrides)
    assert weights(tmp_path / "run") == unbroken


def test_an_old_workdir_keeps_its_held_out_split(tmp_path):
    rules = read_record(as_path(FIXTURES / "version_1/lstm_rbm")).rules
    rows = "".join(f"a{number} DT O\nb NN B-X\n\n" for number in range(30))
    (tmp_path / "one").write_text(f"-DOCSTART-\n\n{rows}")
    released = {
        FIXTURES / "version_1/corpus.jsonl": "b34e3ce2dfba6395",
        tmp_path / "one": "93556166503f9ecf",
    }
    for path, fingerprint in released.items():
        splits = load_splits(DataConfig(train=str(path)), 3, rules)
        assert splits.fingerprints(rules)["dev"].endswith(fingerprint)
