"""Runs the command line in processes of its own."""

import os
import socket
import subprocess
import sys

from tests.forking import Fork
from tests.helpers import ROOT


def start(*arguments, devices=1, prelude="", variables=(), **options):
    """The command line in a process of its own, after the Python in `prelude`.

    Training runs in a fork. Anything else gets a new interpreter, which has imported nothing.
    """
    program = f"{prelude}\nimport sys\nfrom nner_jax.main import main\nsys.exit(main())"
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": str(devices), "HF_HUB_OFFLINE": "1"}
    environment.update(variables)
    if arguments and str(arguments[0]).startswith("--config=") and not options:
        return Fork(program, list(map(str, arguments)), environment, ROOT)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.Popen(command, env=environment, cwd=ROOT, **streams | options)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=600)
    finally:
        process.kill()
    assert status is None or process.returncode == status, err
    return out, err


def signal_at(step, name):
    """A prelude by which the process sends itself a signal as it builds that step's batch."""
    return f"""
import os, signal, threading
from nner_jax.training.experiment import Experiment
batch = Experiment.batch
def batch_or_signal(self, step):
    if step == {step}:
        for thread in threading.enumerate():  # So that tests know which checkpoints are whole.
            if thread.name == "save_finalize":
                thread.join()
        os.kill(os.getpid(), signal.{name})
    return batch(self, step)
Experiment.batch = batch_or_signal
"""


def serve(model):
    """The server's process, and its address."""
    quiet = "import logging; logging.getLogger('nner_jax.serving').setLevel(40)"  # No one reads it.
    process = start("serve", f"--model={model}", "--port=0", prelude=quiet)
    return process, process.stdout.readline().strip().removeprefix("http://")
