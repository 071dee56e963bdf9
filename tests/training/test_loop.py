import json

import jax
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import nner_jax
from nner_jax import TrainingError
from nner_jax.config import resolve
from nner_jax.devices.mesh import mesh_of, place_batch
from nner_jax.sources.annotations import Annotations
from nner_jax.system.paths import as_path
from nner_jax.training.experiment import Experiment
from nner_jax.training.metrics import Metrics
from nner_jax.training.step import Stepper
from tests import helpers
from tests.helpers import checkpoints, metrics, tiny_config
from tests.networks import first_outcome


def test_a_workdir_holds_results_and_curves(trained):
    results = json.loads((trained / "results.json").read_text())
    assert results["dev"]["f1"] == metrics(trained, "dev/f1")[-1][1] == 1
    assert checkpoints(trained) == [120, 240]
    events = EventAccumulator(str(trained / "tensorboard")).Reload().Scalars("train/loss")
    curve = metrics(trained, "train/loss")
    assert [step for step, _ in curve] == [50, 100, 150, 200, 240]
    np.testing.assert_allclose([(event.step, event.value) for event in events], curve, rtol=1e-6)


def test_a_loss_that_is_not_finite_leaves_the_last_good_checkpoint(corpus, tmp_path, monkeypatch):
    def spoiled(experiment, mesh):
        def step(state, *rest):
            if state.step == 4:
                state = state._replace(params=jax.tree.map(lambda x: x * np.nan, state.params))
            return sound(state, *rest)

        stepper = Stepper(experiment, mesh)
        sound, stepper.step = stepper.step, step
        return stepper

    monkeypatch.setattr("nner_jax.training.loop.Stepper", spoiled)
    with pytest.raises(TrainingError, match="not finite at step 5"):
        nner_jax.train(tiny_config(corpus), tmp_path, {"train.checkpoint_every": 2})
    assert checkpoints(tmp_path) == [2, 4]


def test_memory_is_released_at_the_start_and_around_the_writing_of_each_checkpoint(
    corpus, tmp_path, monkeypatch
):
    def note_the_newest_checkpoint():
        newest.append(max((int(path.name) for path in tmp_path.glob("checkpoints/?")), default=0))

    newest = []
    monkeypatch.setattr("nner_jax.training.loop.release_freed_memory", note_the_newest_checkpoint)
    overrides = {"train.max_steps": 6, "train.checkpoint_every": 2}
    nner_jax.train(tiny_config(corpus), tmp_path, overrides)
    assert newest == [0, 0, 2, 2, 4, 4, 6]


def test_early_stopping_and_the_profiler(corpus, tmp_path):
    overrides = {"train.eval_every": 20, "train.patience": 2}
    nner_jax.train(tiny_config(corpus), tmp_path, overrides, profile_steps=2)
    scores = [f1 for _, f1 in metrics(tmp_path, "dev/f1")]
    assert scores.index(max(scores)) == len(scores) - 3
    assert checkpoints(tmp_path)[-1] < 240
    assert list((tmp_path / "profile").rglob("*.xplane.pb"))


def test_accumulation_and_rematerialisation_change_no_gradient(corpus, tiny_bert):
    config = tiny_config(corpus, bert=tiny_bert)
    config.encoder.dropout = 0.0
    saving = first_outcome(config, {"train.accumulate": 2, "encoder.rematerialize": True})
    np.testing.assert_allclose(saving[:2], first_outcome(config, {})[:2], rtol=1e-4)


def test_the_average_follows_the_weights_and_is_what_gets_exported(corpus):
    config = resolve(tiny_config(corpus), {"train.average": 0.2, "encoder.characters": False})
    experiment = Experiment(config, [Annotations(helpers.documents())])
    stepper = Stepper(experiment, mesh := mesh_of(jax.devices()))
    state = stepper.initial_state()
    expected = np.array(state.params["encoder"]["words"])
    for step, decay in enumerate([1 / 10, 2 / 11, 0.2]):
        batch = place_batch(experiment.examples, experiment.batch(step)[1], mesh)
        state, _ = stepper.step(state, batch, np.int32(0), np.zeros(1, bool))
        expected = decay * expected + (1 - decay) * np.array(state.params["encoder"]["words"])
    np.testing.assert_allclose(state.variables["params"]["encoder"]["words"], expected, atol=1e-6)
    assert np.abs(state.params["encoder"]["words"] - expected).max() > 1e-4


def test_metrics_are_appended_and_a_cut_line_is_dropped(tmp_path):
    path = tmp_path / "metrics.jsonl"
    path.write_text(
        '{"step": 1, "time": 0, "a": 1}\n{"step": 5, "time": 0, "a": 1}\n{"step": 6, "ti'
    )
    log = Metrics(as_path(tmp_path), resumed_at=4)
    with path.open() as follower:
        follower.read()
        log.write(5, {"a": 2})
        assert json.loads(follower.read())["a"] == 2
    assert metrics(tmp_path, "a") == [(1, 1), (5, 2)]
