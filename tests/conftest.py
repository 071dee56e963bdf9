import logging
import os
import shutil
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
# The folders whose tests import no JAX.
QUICK = (
    "core",
    "system",
    "text",
    "formats",
    "config",
    "corpora",
    "scoring",
    "names",
    "storage",
    "batching",
)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="test only the layers without JAX")


def pytest_configure(config):
    if config.getoption("quick"):
        sys.modules["jax"] = None  # Importing it now fails.


def pytest_ignore_collect(collection_path, config):
    is_layer = collection_path.parent == Path(__file__).parent and collection_path.is_dir()
    if config.getoption("quick") and is_layer and collection_path.name not in QUICK:
        return True
    return None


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
def used(trained, tmp_path):
    """A copy of that workdir, for a test to change."""
    return shutil.copytree(trained, tmp_path / "used")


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
