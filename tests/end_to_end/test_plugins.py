"""The example package, as if it were installed."""

import json
import sys
import tomllib

import pytest

import nner_jax
from nner_jax import InputError
from nner_jax.config import defaults, entry_points
from nner_jax.storage import model_folder
from nner_jax.system.paths import as_path
from tests.helpers import DEV, ROOT, documents, keys

EXAMPLE = ROOT / "examples/plugin"


@pytest.fixture
def package(tmp_path, monkeypatch):
    """The file of its entry points."""
    groups = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    folder = tmp_path / "site/nner_example-1.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text("Name: nner-example\nVersion: 1\n")
    lines = (f"[{group}]\n{k} = {v}\n" for group in groups for k, v in groups[group].items())
    (folder / "entry_points.txt").write_text("".join(lines))
    monkeypatch.syspath_prepend(folder.parent)
    monkeypatch.syspath_prepend(EXAMPLE)
    entry_points.load_part.cache_clear()
    return folder / "entry_points.txt"


def test_other_parts_train_save_and_load(package, corpus, tmp_path):
    assert len((EXAMPLE / "nner_example.py").read_text().splitlines()) <= 41
    overrides = {"encoder.kind": "window", "head.kind": "ends", "head.longest": "5"}
    overrides |= {"data.train": corpus, "data.dev": DEV, "train.learning_rate": 0.02}
    overrides |= {"train.epochs": 150, "train.eval_every": 999, "public_data": True}
    nner_jax.train("custom", tmp_path / "run", overrides)
    assert keys(nner_jax.load(tmp_path / "run").predict(documents())) == keys(documents())
    description = json.loads((tmp_path / "run/model/model.json").read_text())
    assert description["head"] == {"kind": "ends", "longest": 5}

    package.unlink()
    with pytest.raises(
        InputError, match="'ends', is from the package 'nner-example', which is not"
    ):
        nner_jax.load(tmp_path / "run")


def test_a_model_folder_cannot_name_code_to_import(trained, tmp_path):
    saved = model_folder.read(as_path(trained / "model"))
    saved.description["head"]["kind"] = "this:s"
    for packages, message in [({}, "unknown head.kind"), ({"head": "this"}, "not installed")]:
        saved.description["packages"] = packages
        model_folder.write(as_path(tmp_path), saved)
        with pytest.raises(InputError, match=message):
            nner_jax.load(tmp_path)
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("target", "message"),
    [("nner_example:Absent", "does not load"), ("json:JSONDecoder", "Settings")],
)
def test_a_broken_package_is_named(package, target, message):
    package.write_text(f"[nner_jax.heads]\nbroken = {target}\n")
    with pytest.raises(InputError, match=f"package nner-example .*{message}"):
        defaults(head="broken")
