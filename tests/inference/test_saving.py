import json
import shutil

import jax
import pytest

import nner_jax
from benchmarks.recipes.compacting import compacted
from nner_jax.storage import model_folder
from nner_jax.system.paths import as_path
from tests.helpers import documents, keys, weights
from tests.networks import predictor_of


@pytest.fixture(scope="module")
def model(trained):
    return nner_jax.load(trained / "model")


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained / "model", tmp_path / "model")


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("model.safetensors", lambda content: content[:-9], "model.safetensors: damaged"),
        ("model.safetensors", lambda content: b"", "model.safetensors: damaged"),
        ("model.safetensors", lambda content: content[:-4] + b"ABCD", "checksum"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.json", lambda content: content[:40], "model.json: damaged"),
        ("model.json", lambda content: b"[]", "model.json: damaged"),
        ("model.json", lambda content: content.replace(b'"DNA",', b""), "checksum"),
        ("model.json", lambda content: content.replace(b'version": ', b'version": 9'), "Upgrade"),
    ],
)
def test_a_damaged_model_gets_one_message(copy, cli, file, damage, message):
    content = (copy / file).read_bytes()
    (copy / file).unlink()
    if damage:
        (copy / file).write_bytes(damage(content))
    status, out, err = cli("predict", f"--model={copy}", "--text=a")
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err


def test_a_model_in_16_bits_is_smaller_and_predicts_the_same(trained, tmp_path):
    saved = model_folder.read(as_path(trained / "model"))
    model_folder.write(as_path(tmp_path / "model"), compacted(saved))
    assert len(weights(tmp_path)) < 0.6 * len(weights(trained))
    compact = nner_jax.load(tmp_path)
    assert {x.dtype.name for x in jax.tree.leaves(predictor_of(compact).variables)} == {"float32"}
    assert keys(compact.predict([each.text for each in documents()])) == keys(documents())


def test_a_model_survives_the_reformatting_of_its_json(copy, model):
    (copy / "model.json").write_text(
        json.dumps(json.loads((copy / "model.json").read_text())) + "\r\n"
    )
    assert nner_jax.load(copy).threshold == model.threshold
    assert sorted(path.name for path in copy.iterdir()) == [
        "README.md",
        "model.json",
        "model.safetensors",
    ]
