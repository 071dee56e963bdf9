"""What an accelerator would run, traced and run on a CPU."""

import dataclasses
import re
from types import SimpleNamespace

import jax
import numpy as np
import pytest

import nner_jax
from nner_jax.config import LstmConfig, TransformerConfig, resolve
from nner_jax.config.loading import Command
from nner_jax.core.document import Document
from nner_jax.devices.mesh import mesh_of
from nner_jax.devices.platform import Platform
from nner_jax.nn.layers.attention import attend
from nner_jax.pipeline.model import pipeline_of
from nner_jax.pipeline.options import Options
from nner_jax.sources.annotations import Annotations
from nner_jax.system.paths import as_path
from nner_jax.training.experiment import Experiment
from nner_jax.workflows import preflight
from nner_jax.workflows.job import begun
from tests import helpers
from tests.helpers import documents
from tests.networks import first_outcome, predictor_of

OF = Platform.of


def mesh(kind, size=1, **facts):
    return SimpleNamespace(devices=[SimpleNamespace(platform=kind, **facts)], size=size)


def as_on_a_tpu(monkeypatch, **changes):
    changes = {"prediction_slots": 256} | changes

    def of(_, encoder, predicts=False):
        return dataclasses.replace(OF(mesh("tpu"), encoder, predicts), **changes)

    monkeypatch.setattr(Platform, "of", of)


def test_eight_bits_are_only_for_a_cpu_that_predicts_from_an_lstm():
    assert OF(mesh("cpu"), LstmConfig(), predicts=True).bits == 8
    assert OF(mesh("cpu"), LstmConfig()).bits == 32
    assert OF(mesh("cpu"), LstmConfig(precision="float32"), predicts=True).bits == 32
    assert OF(mesh("cpu"), TransformerConfig(precision="auto"), predicts=True).bits == 32
    assert OF(mesh("tpu"), LstmConfig(), predicts=True).bits == 16


@pytest.mark.parametrize(
    ("encoder", "head"),
    [("lstm", {}), ("lstm", {"head.form": "factored"}), ("bert", {"head.kind": "bensc"})],
)
def test_an_accelerators_path_gives_the_cpus_gradient(encoder, head, tiny_bert, monkeypatch):
    config = helpers.tiny_config("", bert=tiny_bert if encoder == "bert" else None)
    overrides = head | {"encoder.precision": "float32"}
    on_cpu = first_outcome(config, overrides)
    as_on_a_tpu(monkeypatch)
    np.testing.assert_allclose(first_outcome(config, overrides)[:2], on_cpu[:2], rtol=1e-4)


def test_an_accelerators_path_gives_the_cpus_entities_also_from_worker_processes(
    trained, monkeypatch
):
    texts = [each.text for each in documents()] * 3
    expected = nner_jax.load(trained).predict(texts)
    as_on_a_tpu(monkeypatch)
    monkeypatch.setattr("nner_jax.pipeline.chunks.SLOT_CHARACTERS", 0.3)
    model = nner_jax.load(trained)
    assert predictor_of(model).lexicon is predictor_of(model).network.encoder.lexicon
    found = list(pipeline_of(model).stream(map(Document, texts), Options(), workers=2))
    assert found == model.predict(list(map(Document, texts)))
    assert helpers.keys(found) == helpers.keys(expected)
    scores = ([e.score for each in own for e in each.entities] for own in (found, expected))
    np.testing.assert_allclose(*scores, atol=0.03)


@pytest.mark.parametrize(
    ("encoder", "head", "precision", "loops"),
    [
        # Characters, words, and the chart upward and downward.
        ("lstm", "rbm", "auto", 4),
        ("lstm", "bensc", "float32", 3),
        ("bert", "rbm", "float32", 2),
        ("bert", "bensc", "auto", 1),
    ],
)
def test_the_steps_lower_for_accelerators(encoder, head, precision, loops, tiny_bert, monkeypatch):
    as_on_a_tpu(monkeypatch)
    config = helpers.tiny_config("", head, tiny_bert if encoder == "bert" else None)
    settings = resolve(config, {"encoder.precision": precision})
    steps = preflight.steps(
        Experiment(settings, [Annotations(documents())]), mesh_of(jax.devices())
    )
    modules = {
        name: jax.export.export(step, platforms=["tpu", "cuda"])(*arguments).mlir_module()
        for name, _, step, arguments in steps
    }
    assert modules["predict"].count("stablehlo.while") == loops
    for module in modules["train"], modules["predict"]:
        assert not re.search(r"@\w*callback|stablehlo\.(send|recv|infeed|optimization_b)", module)
        exact = ["HIGHEST" in x for x in set(module.splitlines()) if "stablehlo.dot_general" in x]
        assert all(exact) if precision == "float32" else sum(exact) <= 1
        assert ("bf16" in module) == (precision == "auto")
        assert not re.search(r"stablehlo\.exponential .*x64x64xbf16", module)  # Attention's.


def test_fused_attention_is_asked_for_what_ours_computes(monkeypatch):
    """cuDNN needs a GPU, so XLA's implementation stands in behind the same call."""
    fused, asked = jax.nn.dot_product_attention, []

    def through_xla(*arrays, mask, implementation):
        asked.append(implementation)
        return fused(*(x.astype("float32") for x in arrays), mask=mask)

    monkeypatch.setattr(jax.nn, "dot_product_attention", through_xla)
    arrays, segments = jax.random.normal(jax.random.key(0), (3, 2, 6, 16)), np.arange(6) // 4
    visible = np.tile(segments[:, None] == segments, (2, 1, 1, 1))
    for heads in (2, 4):  # The second's are too narrow for it.
        ours = attend(*arrays, visible, heads, Platform(False, False, True, True))
        np.testing.assert_allclose(ours, attend(*arrays, visible, heads), atol=0.03)
    assert asked == ["cudnn"]


def test_only_recent_gpus_get_fused_attention():
    gpus = (mesh("gpu", compute_capability=x) for x in ("7.5", "8.0", "12.0", "gfx942"))
    assert [OF(x, TransformerConfig()).has_cudnn for x in gpus] == [False, True, True, False]


def test_an_accelerator_trains_on_the_batch_that_the_configs_are_tuned_for(
    corpus, tmp_path, monkeypatch
):
    as_on_a_tpu(monkeypatch)
    with begun(resolve(helpers.tiny_config(corpus), {}), as_path(tmp_path), Command()) as job:
        assert job.config.batch.slots == 1024
