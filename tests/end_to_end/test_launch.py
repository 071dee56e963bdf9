"""The launch scripts, against stand-ins that record their arguments."""

import json
import os
import shlex
import subprocess
import sys
import time

import pytest

from tests.helpers import ROOT

AWKWARD = ["--workdir=/shared/a b", '--config.preview=it\'s "$HOME" `id` \\n;&*\n!', ""]


@pytest.fixture
def run(tmp_path):
    def stand_in(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        log = tmp_path / f"{path.name}.log"
        record = f"print(json.dumps(sys.argv[1:]), file=open({str(log)!r}, 'a'))"
        path.write_text(f"#!{sys.executable}\nimport json, sys\n{record}\n")
        path.chmod(0o755)

    for name in ("bin/gcloud", "bin/srun", "nner-jax/.venv/bin/nner-jax"):
        stand_in(tmp_path / name)
    environment = {
        "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}",
        "TPU_NAME": "pod",
        "ZONE": "z",
    }

    def run(*command, status=0, **variables):
        done = subprocess.run(
            command, env=environment | variables, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done.stdout

    return run


def calls(tmp_path, name, count=1):
    log, deadline = tmp_path / f"{name}.log", time.monotonic() + 30
    while time.monotonic() < deadline and not (
        log.exists() and log.read_text().count("\n") >= count
    ):
        time.sleep(0.05)
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_the_life_of_a_pod(run, tmp_path):
    for action in ("create", "install", "logs", "delete"):
        run(ROOT / "launch/tpu_pod.sh", action, PROJECT="my project", SPOT="1")
    recorded = calls(tmp_path, "gcloud")
    assert [call[3] for call in recorded] == ["create", "scp", "ssh", "ssh", "delete"]
    assert all(call[-2:] == ["--zone=z", "--project=my project"] for call in recorded)
    assert all("--worker=all" in call for call in recorded[1:4])
    assert "--spot" in recorded[0]


@pytest.mark.skipif(sys.platform != "linux", reason="the workers' command needs flock")
def test_arguments_reach_the_workers_intact_and_resume_repeats_them(run, tmp_path):
    for count, arguments in enumerate([("run", *AWKWARD), ("resume",)], start=1):
        run(ROOT / "launch/tpu_pod.sh", *arguments)
        (command,) = (a for a in calls(tmp_path, "gcloud")[-1] if a.startswith("--command="))
        run("sh", "-c", command.removeprefix("--command="))
        assert calls(tmp_path, "nner-jax", count) == [["train", "--distributed", *AWKWARD]] * count
        run("flock", "nner-jax/.running", "true")  # Waits until the stand-in has ended.


def test_a_dry_run_prints_what_a_real_one_runs(run, tmp_path):
    printed = run(ROOT / "launch/tpu_pod.sh", "--dry-run", "run", *AWKWARD)
    assert not (tmp_path / "gcloud.log").exists()
    run(ROOT / "launch/tpu_pod.sh", "run", *AWKWARD)
    assert shlex.split(printed) == ["gcloud", *calls(tmp_path, "gcloud")[0]]
    run(ROOT / "launch/tpu_pod.sh", "run", "--config=demo", status=2)


def test_slurm(run, tmp_path):
    run(ROOT / "launch/slurm.sh", *AWKWARD, SLURM_SUBMIT_DIR=str(tmp_path / "nner-jax"))
    program = str(tmp_path / "nner-jax/.venv/bin/nner-jax")
    assert calls(tmp_path, "srun") == [[program, "train", "--distributed", *AWKWARD]]
    counts = {"SLURM_GPUS_ON_NODE": "8", "SLURM_NTASKS_PER_NODE": "4"}
    run(ROOT / "launch/slurm.sh", SLURM_SUBMIT_DIR=str(tmp_path / "nner-jax"), status=2, **counts)


def test_a_failed_install_leaves_no_environment(run, tmp_path):
    uv = tmp_path / "bin/uv"
    uv.write_text('#!/bin/sh\n[ "$1" = venv ] && mkdir -p "$NNER_VENV/bin"\n')
    uv.chmod(0o755)
    run(ROOT / "launch/local.sh", "--help", NNER_VENV=str(tmp_path / "new"), status=1)
    assert not (tmp_path / "new").exists()


def test_slurm_keeps_sigterm_from_srun_and_waits_for_the_save(run, tmp_path):
    """The stand-ins act as Slurm does: srun would die of the signal, and its task saves."""
    scripts = {
        "srun": "touch begun; until [ -e signalled ]; do sleep 0.05; done; touch saved; exit 143",
        "scancel": 'echo "$@" > signalled',
    }
    for name, script in scripts.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    job = f"{ROOT}/launch/slurm.sh & until [ -e begun ]; do sleep 0.05; done; kill $!; wait $!"
    run("sh", "-c", job, status=143, SLURM_SUBMIT_DIR=str(tmp_path / "nner-jax"), SLURM_JOB_ID="7")
    assert (tmp_path / "signalled").read_text() == "--signal=TERM 7\n"
    assert (tmp_path / "saved").exists()
