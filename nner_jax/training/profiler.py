"""A trace of some training steps, for `--profile_steps`."""

import contextlib
import logging
import os

import jax
from etils import epath

from nner_jax.training.step import State

log = logging.getLogger(__name__)

WARM_UP_STEPS = 2  # The first steps are mostly compilation.


class Profiler(contextlib.ExitStack):
    """Traces `steps` steps into WORKDIR/profile. Leaving the block ends a trace that still runs."""

    def __init__(self, workdir: epath.Path, first_step: int, steps: int) -> None:
        super().__init__()
        self._folder = os.fspath(workdir / "profile")
        self._start = first_step + WARM_UP_STEPS if steps else -1
        self._stop = self._start + steps

    def after(self, step: int, state: State) -> None:
        if step in (self._start, self._stop):
            jax.block_until_ready(state)
        if step == self._start:
            log.info("Writing a profile to %s", self._folder)
            self.enter_context(jax.profiler.trace(self._folder))
        if step == self._stop:
            self.close()
