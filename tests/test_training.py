import json
import shutil
import signal

import filelock
import jax
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import nner_jax
from nner_jax import InputError, TrainingError
from nner_jax.config import TrainConfig, resolve
from nner_jax.devices import mesh_of, place_batch
from nner_jax.errors import PreemptedError
from nner_jax.files import as_path
from nner_jax.training import hosts
from nner_jax.training.annotations import Annotations
from nner_jax.training.experiment import Experiment
from nner_jax.training.metrics import Metrics
from nner_jax.training.optimizer import make_optimizer, rate_factor
from nner_jax.training.step import Stepper
from tests import helpers
from tests.helpers import checkpoints, finish, first_outcome, metrics, start, tiny_config, weights


def kill_in(function, call):
    """A prelude by which the process dies on entering `function` for that time."""
    module, name = function.rsplit(".", 1)
    return f"""
import itertools, os, pkgutil, signal
owner, calls = pkgutil.resolve_name({module!r}), itertools.count(1)
original = getattr(owner, {name!r})
def deadly(*arguments, **options):
    if next(calls) == {call}:
        os.kill(os.getpid(), signal.SIGKILL)
    return original(*arguments, **options)
setattr(owner, {name!r}, deadly)
"""


@pytest.fixture
def used(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "used")


@pytest.fixture
def flags(corpus, tmp_path):
    config = helpers.write_config(tmp_path / "config.py", tiny_config(corpus))
    return f"--config={config}", f"--workdir={tmp_path / 'run'}"


def test_a_workdir_holds_results_and_curves(trained):
    results = json.loads((trained / "results.json").read_text())
    assert results["dev"]["f1"] == metrics(trained, "dev/f1")[-1][1] == 1
    assert checkpoints(trained) == [120, 240]
    events = EventAccumulator(str(trained / "tensorboard")).Reload().Scalars("train/loss")
    curve = metrics(trained, "train/loss")
    assert [step for step, _ in curve] == [50, 100, 150, 200, 240]
    np.testing.assert_allclose([(event.step, event.value) for event in events], curve, rtol=1e-6)


def test_kills_at_any_moment_change_no_weight(trained, flags, tmp_path):
    flags = *flags, "--config.train.checkpoint_every=25"
    for prelude in [
        helpers.signal_at(60, "SIGKILL"),
        kill_in("orbax.checkpoint:StandardCheckpointHandler.finalize", 1),  # Inside a save.
        kill_in("shutil.rmtree", 2),  # While an old checkpoint is deleted.
        kill_in("safetensors.numpy.save", 1),  # Between the two files of the model.
    ]:
        finish(start(*flags, prelude=prelude), -signal.SIGKILL)
    _, err = finish(start(*flags, prelude=helpers.signal_at(130, "SIGTERM")), 143)
    assert "saved step 133" in err
    assert "Resuming at step 133" in finish(start(*flags))[1]
    assert weights(tmp_path / "run") == weights(trained)
    assert metrics(tmp_path / "run", "dev/f1") == metrics(trained, "dev/f1")
    assert sorted(path.name for path in (tmp_path / "run/checkpoints").iterdir()) == ["225", "240"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:99],
        lambda content: content[:999] + bytes(len(content) - 1998) + content[-999:],
    ],
)
def test_a_damaged_newest_checkpoint_is_set_aside(used, trained, corpus, damage):
    files = [path for path in (used / "checkpoints/240/state").rglob("*") if path.is_file()]
    largest = max(files, key=lambda path: path.stat().st_size)
    largest.write_bytes(damage(largest.read_bytes()))
    nner_jax.train(tiny_config(corpus), used)
    assert len(list(used.glob("damaged-checkpoint-240-*"))) == 1
    assert checkpoints(used) == [120, 240]
    assert weights(used) == weights(trained)


def test_a_truncated_checkpoint_prints_no_traceback(used, flags):
    for path in (used / "checkpoints/240/state").rglob("d/*"):
        path.write_bytes(path.read_bytes()[:99])
    _, err = finish(start(flags[0], f"--workdir={used}"))
    assert ("240 is damaged" in err, "Traceback" in err) == (True, False)


@pytest.mark.parametrize("error", [ConnectionError("reset"), ValueError("UNAVAILABLE: 503")])
def test_a_passing_error_discards_no_checkpoint(used, corpus, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("orbax.checkpoint.StandardCheckpointHandler.restore", fail)
    with pytest.raises(TrainingError, match="240: cannot read it"):
        nner_jax.train(tiny_config(corpus), used)
    assert checkpoints(used) == [120, 240]


def test_a_full_disk_loses_nothing_older(used, trained, flags):
    shutil.rmtree(used / "checkpoints/240")
    flags = flags[0], f"--workdir={used}", "--config.train.checkpoint_every=10"
    no_room = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))"
    _, err = finish(start(*flags, prelude=no_room), 1)
    assert f"{used}/checkpoints: cannot save step 130" in err
    assert "Traceback" not in err
    assert checkpoints(used) == [120]
    finish(start(*flags))
    assert weights(used) == weights(trained)


def test_a_used_workdir_refuses_another_experiment(used, corpus, tmp_path):
    with pytest.raises(InputError, match=r"train.learning_rate was 0.02 and is now 0.5"):
        nner_jax.train(tiny_config(corpus), used, {"train.learning_rate": 0.5})
    fewer = helpers.write_corpus(tmp_path / "fewer.jsonl", helpers.documents()[1:])
    with pytest.raises(InputError, match=r"data.train was '6 documents.* is now '5 documents"):
        nner_jax.train(tiny_config(corpus), used, {"data.train": fewer})
    with filelock.FileLock(used / ".lock"), pytest.raises(InputError, match="another run"):
        nner_jax.train(tiny_config(corpus), used)
    (used / "run.json").unlink()
    with pytest.raises(InputError, match="would overwrite"):
        nner_jax.train(tiny_config(corpus), used)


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


def test_each_split_does_its_own_job(corpus, trained, tmp_path):
    dev, test = helpers.documents(helpers.SENTENCES[:2]), helpers.documents(["[virus HIV] grows."])
    overrides = {"data.dev": dev, "data.test": test}
    results = nner_jax.train(tiny_config(corpus), tmp_path, overrides)
    assert (results["dev"]["gold"], results["test"]["gold"], results["test"]["f1"]) == (5, 1, 0)
    assert metrics(tmp_path, "dev/gold") == [(120, 5), (240, 5)]
    assert metrics(tmp_path, "train/loss") == metrics(trained, "train/loss")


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


@pytest.mark.parametrize(("epochs", "max_steps", "total"), [(3, 100, 3), (100, 3, 3), (0, 0, 60)])
def test_the_shorter_limit_counts(corpus, epochs, max_steps, total):
    overrides = {"train.epochs": epochs, "train.max_steps": max_steps, "batch.rows": 9}
    assert (
        Experiment(
            resolve(tiny_config(corpus), overrides), [Annotations(helpers.documents())]
        ).total_steps
        == total
    )


def test_the_custom_config_learns_fifty_sentences_without_spaces(tmp_path):
    cities, ends = (
        "北京 上海 广州 深圳 南京 杭州 成都 武汉 西安 天津".split(),
        "读书 教书 工作 开会 参观".split(),
    )
    lines = [f"他在[ORG [LOC {city}]大学]{end}。" for city in cities for end in ends]
    corpus = helpers.write_corpus(tmp_path / "chinese.jsonl", helpers.documents(lines))
    small = {"encoder.vectors": "", "encoder.word_size": 16, "encoder.hidden_size": 32}
    results = nner_jax.train("custom", tmp_path / "run", {"data.train": corpus, **small})
    assert (results["dev"]["f1"], results["test"]) == (1, None)
    found = nner_jax.load(tmp_path / "run/model").predict("他在南京大学教书。")
    assert helpers.named(found) == [[("南京大学", "ORG"), ("南京", "LOC")]]


def test_a_signal_after_the_last_step_is_not_lost():
    with pytest.raises(PreemptedError), hosts.stop_requests():
        signal.raise_signal(signal.SIGTERM)


def test_vectors_are_compared_by_content(corpus, tmp_path):
    for name, vector in {"a": "1 2", "moved": "1 2"}.items():
        (tmp_path / name).write_text(f"gene {vector}\n")
        changes = {"encoder.vectors": tmp_path / name, "train.max_steps": 1}
        nner_jax.train(tiny_config(corpus), tmp_path / "run", changes)
    (tmp_path / "moved").write_text("gene 2 1\n")
    with pytest.raises(InputError, match=r"the content of encoder\.vectors was"):
        nner_jax.train(tiny_config(corpus), tmp_path / "run", changes)
