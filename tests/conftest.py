import logging
import os
import sys
from pathlib import Path

import filelock
import pytest
from hypothesis import HealthCheck, settings

import nner_jax
from tests import helpers

settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
QUICK = (
    "batching",
    "conllu",
    "containers",
    "formats",
    "launch",
    "layout",
    "merging",
    "pieces",
    "plain_text",
    "project",
    "scoring",
    "shapes",
    "text",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem.removeprefix("test_") in QUICK and "data_dir" not in item.fixturenames:
            item.add_marker("quick")


@pytest.fixture(scope="session")
def data_dir():
    folder = Path(os.environ.get("NNER_DATA_DIR", "/nonexistent"))
    if not (folder / "formats").is_dir():
        pytest.skip("needs the real corpora in NNER_DATA_DIR")
    return folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return helpers.write_corpus(tmp_path_factory.mktemp("corpus") / "nested.jsonl")


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return helpers.write_tiny_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory, corpus):
    """The workdir of an LSTM with the RBM head that knows `helpers.SENTENCES` by heart."""
    base = tmp_path_factory.getbasetemp()
    workdir = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "trained"
    with filelock.FileLock(f"{workdir}.lock"):  # One worker trains it for all.
        if not (workdir / "results.json").exists():
            nner_jax.train(helpers.tiny_config(corpus), workdir)
    return workdir


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line in this process, and returns (status, stdout, stderr)."""
    from nner_jax import main

    log = logging.getLogger("nner_jax")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, name, getattr(log, name))

    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)

    def run(*arguments):
        capsys.readouterr()
        status = main.main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
