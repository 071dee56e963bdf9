"""Simulated devices, and real processes that meet on loopback."""

import json
import shutil
import signal

import numpy as np
import pytest

import nner_jax
from tests import helpers
from tests.helpers import checkpoints, metrics, weights
from tests.processes import finish, free_port, signal_at, start

SHARDED = "--config.train.shard_parameters=true"
# The tiny model's arrays would all count as too small to shard.
SHARD_ALL = """
import sys, nner_jax.training.step as step
step.SMALLEST_SHARDED, initial = 8, step.Stepper.initial_state
def initial_state(self):
    state = initial(self)
    large = [x for x in step.jax.tree.leaves(state) if x.size > 999]
    held = [x.addressable_data(0).size / x.size for x in large]
    print(f"a device holds {max(held)}", file=sys.stderr)
    return state
step.Stepper.initial_state = initial_state
"""


def short_config(corpus, path, head="rbm"):
    config = helpers.tiny_config(corpus, head)
    config.train.update(max_steps=12, checkpoint_every=4, log_every=1, average=0.9)
    config.batch.rows = 2
    config.encoder.characters = False
    return f"--config={helpers.write_config(path / 'config.py', config)}"


def start_hosts(*flags, preludes=("", "")):
    cluster = f"--coordinator=127.0.0.1:{free_port()}", "--num_processes=2"
    return [
        start(*flags, *cluster, f"--process_id={index}", prelude=SHARD_ALL + prelude)
        for index, prelude in enumerate(preludes)
    ]


def assert_same_run(workdir, reference):
    np.testing.assert_allclose(
        metrics(workdir, "train/loss"), metrics(reference, "train/loss"), rtol=2e-4
    )
    ours, theirs = (
        json.loads((w / "results.json").read_text())["dev"] for w in (workdir, reference)
    )
    assert (ours["gold"], ours["documents"]) == (theirs["gold"], theirs["documents"]) == (11, 4)
    assert (ours["predicted"], ours["correct"]) == (theirs["predicted"], theirs["correct"])


@pytest.mark.parametrize("head", ["rbm", "bensc"])
def test_every_mesh_gives_the_same_losses_and_counts(head, corpus, tmp_path):
    config = short_config(corpus, tmp_path, head)
    finish(start(config, f"--workdir={tmp_path / 'one'}"))
    for index, extra in enumerate([(), (SHARDED,)]):
        devices, hosts = tmp_path / f"devices{index}", tmp_path / f"hosts{index}"
        _, err = finish(start(config, f"--workdir={devices}", *extra, devices=8, prelude=SHARD_ALL))
        assert f"a device holds {1 / 8 if extra else 1.0}" in err
        assert_same_run(devices, tmp_path / "one")
        outputs = [finish(host)[0] for host in start_hosts(config, f"--workdir={hosts}", *extra)]
        assert ["precision" in output for output in outputs] == [True, False]
        assert_same_run(hosts, tmp_path / "one")


def test_preemption_and_the_death_of_a_host(corpus, tmp_path):
    config = short_config(corpus, tmp_path)
    whole, broken, moved = (tmp_path / name for name in ("whole", "broken", "moved"))
    for host in start_hosts(config, SHARDED, f"--workdir={whole}"):
        finish(host)

    flags = config, SHARDED, f"--workdir={broken}"
    for host in start_hosts(*flags, preludes=("", signal_at(0, "SIGTERM"))):
        assert "saved step 3" in finish(host, 143)[1]
    assert checkpoints(broken) == [3]
    for victim, step in [(1, 6), (0, 10)]:
        preludes = [signal_at(step, "SIGKILL") * (index == victim) for index in range(2)]
        hosts = start_hosts(*flags, preludes=preludes)
        finish(hosts[victim], -signal.SIGKILL)
        finish(hosts[1 - victim], status=None)
        assert hosts[1 - victim].returncode != 0
    assert checkpoints(broken) == [4, 8]

    shutil.copytree(broken, moved)
    for host in start_hosts(*flags):
        finish(host)
    assert weights(broken) == weights(whole)
    assert "Resuming at step 8" in finish(start(config, f"--workdir={moved}"))[1]
    assert_same_run(moved, whole)


def test_hosts_that_differ_refuse_together(corpus, tmp_path):
    reseed = "import sys\nsys.argv.append('--config.seed=7')"
    flags = short_config(corpus, tmp_path), f"--workdir={tmp_path / 'run'}"
    for host in start_hosts(*flags, preludes=("", reseed)):
        assert "the hosts differ" in finish(host, 2)[1]


def test_hosts_never_resume_from_different_steps(corpus, trained, tmp_path):
    config = helpers.write_config(tmp_path / "config.py", helpers.tiny_config(corpus))
    used = shutil.copytree(trained, tmp_path / "used")
    misread = "import nner_jax.training.checkpoints as c\nc._checksum = lambda state: 0"
    for host in start_hosts(f"--config={config}", f"--workdir={used}", preludes=("", misread)):
        finish(host, 1)
    assert checkpoints(used) == [120, 240]


def test_predict_uses_all_local_devices(trained, corpus):
    out, _ = finish(start("predict", f"--model={trained}", f"--input={corpus}", devices=8))
    found = [
        {(e["start"], e["end"], e["label"]) for e in json.loads(line)["entities"]}
        for line in out.splitlines()
    ]
    assert found == helpers.keys(nner_jax.read(corpus))


def test_a_host_that_loads_for_long_is_waited_for(corpus, tmp_path):
    slow = """
import time, nner_jax.workflows.job as job
load = job.load_splits
job.load_splits = lambda *given: time.sleep(35) or load(*given)
"""
    flags = short_config(corpus, tmp_path), f"--workdir={tmp_path / 'run'}"
    for host in start_hosts(*flags, preludes=("", slow)):
        finish(host)


@pytest.mark.parametrize("refusing", [0, 1])
@pytest.mark.parametrize("moment", ["reading", "training"])
def test_a_mistake_on_one_host_ends_all_with_its_message(moment, refusing, corpus, tmp_path):
    mistakes = {
        "reading": "import sys\nsys.argv.append('--config.data.test=absent.jsonl')",
        "training": """
from nner_jax import read
from nner_jax.training.experiment import Experiment
batch = Experiment.batch
Experiment.batch = lambda self, step: batch(self, step) if step < 2 else read("absent.jsonl")
""",
    }
    preludes = [mistakes[moment] if host == refusing else "" for host in range(2)]
    flags = short_config(corpus, tmp_path), f"--workdir={tmp_path / 'run'}"
    for host in start_hosts(*flags, preludes=preludes):
        _, err = finish(host, 2)
        assert "nner-jax: absent.jsonl: no such file" in err
        assert "Traceback" not in err
