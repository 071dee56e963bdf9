import jax
import numpy as np
import pytest
import safetensors.numpy

import nner_jax
from nner_jax.config import TrainConfig
from nner_jax.training.optimizer import make_optimizer, rate_factor
from tests import helpers


def test_weight_decay_shrinks_matrices_and_l2_joins_the_gradient():
    params = {"head": {"matrix": np.full((1, 1), 2, "f4"), "bias": np.full(1, -2, "f4")}}

    def updates(**settings):
        optimizer = make_optimizer(TrainConfig(learning_rate=0.1, warmup=0.0, **settings), 10)
        found, _ = optimizer.update(
            jax.tree.map(np.zeros_like, params), optimizer.init(params), params
        )
        return [found["head"][name].item() for name in params["head"]]

    assert updates() == [0, 0]
    assert updates(weight_decay=0.3) == pytest.approx([-0.1 * 0.3 * 2, 0])
    assert updates(l2=0.3) == pytest.approx([-0.1, 0.1], rel=1e-4)  # Adam keeps only the sign.


def test_the_schedule_warms_up_and_each_part_has_its_rate():
    config = TrainConfig(
        learning_rate=0.1, encoder_learning_rate=0.001, warmup=0.2, schedule="linear"
    )
    factors = [float(rate_factor(config, 10, step)) for step in (0, 1, 6, 10)]
    assert factors == pytest.approx([0.5, 1, 0.5, 0])
    params = {"encoder": np.ones(1, "f4"), "head": np.ones(1, "f4")}
    optimizer = make_optimizer(config, 10)
    updates, _ = optimizer.update(params, optimizer.init(params), params)
    assert [updates[part][0] for part in params] == pytest.approx([-0.0005, -0.05], rel=1e-3)


def test_lower_layers_take_smaller_steps():
    one = np.ones(1, "f")
    encoder = {"pieces": {"a": one}, "last_norm": {"a": one}}
    encoder |= {f"layer_{number}": {"a": one} for number in (0, 1, 2)}
    params = {"encoder": {"bert": encoder}, "head": {"a": one}}
    optimizer = make_optimizer(TrainConfig(learning_rate=1.0, warmup=0.0, layer_decay=0.5), 10)
    steps, _ = optimizer.update(params, optimizer.init(params), params)
    sizes = {name: -float(layer["a"][0]) for name, layer in steps["encoder"]["bert"].items()}
    wanted = {"pieces": 0.125, "layer_0": 0.25, "layer_1": 0.5, "layer_2": 1, "last_norm": 1}
    assert sizes == pytest.approx(wanted, rel=1e-3)
    assert -steps["head"]["a"][0] == pytest.approx(1, rel=1e-3)


def test_frozen_layers_stay_as_they_are_and_the_others_learn(corpus, tiny_bert, tmp_path):
    config = helpers.tiny_config(corpus, bert=tiny_bert)
    config.encoder.frozen_layers = 1
    config.train.update(max_steps=3, weight_decay=0.1)
    nner_jax.train(config, tmp_path)
    before = safetensors.numpy.load_file(tiny_bert / "model.safetensors").values()
    after = safetensors.numpy.load_file(tmp_path / "model/model.safetensors")
    of_encoder = [name for name in after if name.startswith("params/encoder/")]
    unchanged = [
        name
        for name in of_encoder
        if any(
            np.array_equal(after[name], old) or np.array_equal(after[name].T, old) for old in before
        )
    ]
    assert any(after[name].shape == (len(helpers.PIECES), 24) for name in unchanged)
    assert not [name for name in unchanged if "layer_0" in name]
