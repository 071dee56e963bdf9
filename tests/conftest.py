import logging
import os
from pathlib import Path

import jax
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
os.environ["JAX_PLATFORMS"] = "cpu"  # For subprocesses.
jax.config.update("jax_platforms", "cpu")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests and their subprocesses share compiled steps, and leave the user's cache alone."""
    os.environ["NNER_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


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
    workdir = tmp_path_factory.mktemp("trained")
    nner_jax.train(helpers.tiny_config(corpus), workdir)
    return workdir


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line in this process, and returns (status, stdout, stderr)."""
    from nner_jax import main

    log = logging.getLogger("nner_jax")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, name, getattr(log, name))

    def run(*arguments):
        capsys.readouterr()
        status = main.main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
