"""Runs a program in a fork of a process that has already imported the libraries.

Importing them takes longer than training a tiny model, and the tests start dozens of runs.
"""

import atexit
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["nner_jax.main", "nner_jax.workflows.train"])


class Fork:
    """As much of `subprocess.Popen` as `processes.finish` needs."""

    def __init__(self, program, arguments, environment, folder):
        self._scratch = tempfile.TemporaryDirectory()
        self._outputs = [Path(self._scratch.name, name) for name in ("out", "err")]
        given = program, arguments, environment, folder, self._outputs
        self._process = _CONTEXT.Process(target=_run, args=given)
        self._process.start()
        self.kill = self._process.kill

    @property
    def returncode(self):
        return self._process.exitcode

    def communicate(self, timeout):
        self._process.join(timeout)
        assert self.returncode is not None, "it hangs"
        return tuple(path.read_text() for path in self._outputs)


def _run(program, arguments, environment, folder, outputs):
    import jax

    for number, path in enumerate(outputs, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    jax.config.update("jax_num_cpu_devices", int(environment["JAX_NUM_CPU_DEVICES"]))
    sys.argv[1:] = arguments
    try:
        exec(program, {})
    finally:
        atexit._run_exitfuncs()  # As a real process would; hosts say goodbye there.
