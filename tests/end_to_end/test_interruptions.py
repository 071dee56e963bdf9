import shutil
import signal

import pytest

import nner_jax
from nner_jax import TrainingError
from tests import helpers
from tests.helpers import checkpoints, metrics, tiny_config, weights
from tests.processes import finish, signal_at, start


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
def flags(corpus, tmp_path):
    config = helpers.write_config(tmp_path / "config.py", tiny_config(corpus))
    return f"--config={config}", f"--workdir={tmp_path / 'run'}"


def test_kills_at_any_moment_change_no_weight(trained, flags, tmp_path):
    flags = *flags, "--config.train.checkpoint_every=25"
    for prelude in [
        signal_at(60, "SIGKILL"),
        kill_in("orbax.checkpoint:StandardCheckpointHandler.finalize", 1),  # Inside a save.
        kill_in("shutil.rmtree", 2),  # While an old checkpoint is deleted.
        kill_in("safetensors.numpy.save", 1),  # Between the two files of the model.
    ]:
        finish(start(*flags, prelude=prelude), -signal.SIGKILL)
    _, err = finish(start(*flags, prelude=signal_at(130, "SIGTERM")), 143)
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
