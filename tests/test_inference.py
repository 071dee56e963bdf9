import dataclasses
import gc
import json
import shutil
import weakref

import flax.linen as nn
import jax
import jax.numpy as jnp
import pytest

import nner_jax
from benchmarks.recipes.building import compacted
from nner_jax import InputError, model_folder
from nner_jax.files import as_path
from nner_jax.heads import Head
from nner_jax.heads.spans import best_spans
from nner_jax.inference import Model
from nner_jax.inference.predictor import predict_step
from tests.helpers import SENTENCES, document, documents, keys, named, weights


class EverySpan(Head):
    @nn.compact
    def spans(self, vectors, batch, threshold, capacity):
        table = jnp.full((*batch.segments.shape, 3, 1), 0.9) * jnp.eye(3)[0]
        return best_spans(table, batch.segments, threshold, capacity)


@pytest.fixture(scope="module")
def model(trained):
    return nner_jax.load(trained / "model")


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained / "model", tmp_path / "model")


def test_no_span_is_lost_or_doubled_at_a_seam(model):
    network = model.predictor.network.clone(head=EverySpan(None, 3))
    finds_all = Model(dataclasses.replace(model.predictor, network=network))
    (found,) = finds_all.predict("a " * 1500, threshold=0.5, overlap="any")
    expected = [(2 * i, 2 * (i + n) - 1) for i in range(1500) for n in (3, 2, 1) if i + n <= 1500]
    assert [(entity.start, entity.end) for entity in found.entities] == expected


def test_offsets_count_code_points_of_the_untouched_text(model):
    text = f"👩\u200d🔬 e\u0301\u200b.\r\n\r\n{documents()[0].text}"
    (found,) = model.predict([text])
    assert {("IL-2 gene", "DNA"), ("IL-2", "protein")} <= set(named([found])[0])
    assert all(text[e.start : e.end] == e.text for e in found.entities)


def test_a_small_input_gets_a_small_batch(model, monkeypatch):
    shapes = []

    def recorded(network, mesh, capacity, variables, batch, threshold, parse):
        shapes.append(batch.segments.shape)
        return predict_step(network, mesh, capacity, variables, batch, threshold)

    monkeypatch.setattr("nner_jax.inference.predictor.predict_step", recorded)
    wide = dataclasses.replace(model.predictor, row_length=512)
    Model(wide).predict("a")
    assert shapes == [(1, 512)]


def test_options(model):
    text = documents()[0].text
    assert len(model.predict(text)[0].entities) == 3
    assert len(model.predict(text, overlap="flat")[0].entities) == 2
    assert model.predict(text, threshold=1)[0].entities == ()
    for options in ({"threshold": 1.5}, {"threshold": float("nan")}, {"overlap": "none"}):
        with pytest.raises(InputError, match=next(iter(options))):
            model.predict(text, **options)
    with pytest.raises(InputError, match=r"texts\[1\]"):
        model.predict([text, None])


def test_given_tokens_are_not_split_by_a_prediction(model):
    text = "The IL-2 gene is active in T cells."
    whole = document(
        text, tokens=((0, 3), (4, 13), (14, 16), (17, 23), (24, 26), (27, 34), (34, 35))
    )
    assert named(model.predict(whole)) == [[("IL-2 gene", "DNA"), ("T cells", "cell")]]


def test_streaming_reads_no_further_than_it_must(model):
    def endless():
        while True:
            yield documents(SENTENCES[:1])[0].text + " " * 5000

    assert keys([next(model.stream(endless()))]) == keys(documents())[:1]


def test_entities_out_of_reach_are_counted_and_scored(model):
    spans = [(0, 2, "DNA"), (4, 8, "virus"), (0, 23, "DNA"), (29, 38, "cell")]
    gold = document("The IL-2 gene is active in T cells. We saw it.", *spans, discontinuous=2)
    report = nner_jax.evaluate([gold], model)
    assert set(report["out_of_reach"].values()) == {1}
    assert (report["gold"], report["correct"], report["discontinuous"]) == (4, 0, 2)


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
    assert {x.dtype.name for x in jax.tree.leaves(compact.predictor.variables)} == {"float32"}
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


def test_the_curve_is_what_each_threshold_gives(data_dir):
    gold = nner_jax.read("genia:dev")[:40]
    # A weak long form overrules its short forms only at thresholds that keep it.
    model = Model(dataclasses.replace(nner_jax.load().predictor, abbreviations=False))
    report = nner_jax.evaluate(gold, model, baseline=model)
    assert (report["baseline"]["difference"], len(report["curve"])) == (0, 19)
    for point in report["curve"][::6]:
        found = nner_jax.evaluate(
            gold, predictions=model.predict(gold, threshold=point["threshold"])
        )
        assert (found["precision"], found["recall"]) == (point["precision"], point["recall"])


def test_names_that_training_never_saw_are_scored_apart(trained):
    gold = documents(["[protein TAX] binds [protein Rex] in [cell T  cells]."])
    groups = nner_jax.evaluate(gold, trained)["by_training"]
    assert (groups["seen"]["gold"], groups["unseen"]["gold"]) == (2, 1)


def test_a_models_defaults_can_be_set(trained):
    model, text = nner_jax.load(trained), documents()[0].text
    model.overlap = "flat"
    assert len(model.predict(text)[0].entities) == 2
    model.threshold = 1
    assert not model.predict(text)[0].entities
    with pytest.raises(InputError, match="threshold is 80"):
        model.threshold = 80


def test_a_discarded_model_is_freed(trained):
    model = nner_jax.load(trained)
    model.predict("a")
    vocabulary = weakref.ref(model.predictor.network.encoder.lexicon)
    del model
    gc.collect()
    assert vocabulary() is None
