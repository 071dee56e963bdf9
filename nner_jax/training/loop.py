"""The training loop."""

import contextlib
import dataclasses
import logging
import math
import threading
from collections.abc import Sequence

import jax
import numpy as np
from etils import epath

from nner_jax.devices import mesh_of, place_batch, place_rows, place_whole
from nner_jax.document import Document
from nner_jax.errors import PreemptedError, TrainingError
from nner_jax.inference import Model, save_predictors
from nner_jax.progress import progress
from nner_jax.reports.tables import interval
from nner_jax.training import hosts
from nner_jax.training.checkpoints import Checkpoints, diverged
from nner_jax.training.experiment import Experiment
from nner_jax.training.metrics import Metrics, Profiler
from nner_jax.training.origin import log_merge
from nner_jax.training.selection import USUAL_PATIENCE, Selection, is_small, score_dev
from nner_jax.training.step import Outcome, Stepper

log = logging.getLogger(__name__)

_RECORDED = ("precision", "recall", "f1", "gold", "predicted", "correct", "threshold")


def fit(
    experiment: Experiment,
    folder: epath.Path,
    dev: Sequence[Document] = (),
    threshold: float | None = None,
    profile_steps: int = 0,
) -> None:
    """Trains or resumes, and leaves `folder`/model. Without `dev` that is the last step's model."""
    with contextlib.closing(Checkpoints(folder / "checkpoints")) as checkpoints:
        run = Run(experiment, dev, threshold or experiment.threshold, folder, checkpoints)
        with hosts.stop_requests() as stop, Profiler(folder, run.step, profile_steps) as profiler:
            run.to_the_end(stop, profiler)


class Run:
    """An experiment in progress. Every host makes the same calls and the same decisions."""

    def __init__(
        self,
        experiment: Experiment,
        dev: Sequence[Document],
        threshold: float,
        folder: epath.Path,
        checkpoints: Checkpoints,
    ) -> None:
        self._experiment, self._dev, self._threshold = experiment, dev, threshold
        self._config = experiment.config.train
        self._doubtful = experiment.rules.doubt_dev and is_small(dev)
        self._patience = self._config.patience
        if self._patience < 0:
            self._patience = 0 if self._doubtful else USUAL_PATIENCE
        self._folder, self._checkpoints = folder, checkpoints
        self._mesh = mesh_of(jax.devices())
        self._stepper = Stepper(experiment, self._mesh)
        if restored := checkpoints.restore(self._stepper.shapes):
            self._state = place_whole(restored[0], self._mesh, self._stepper.shardings)
            self._selection = restored[1]
        else:
            self._state, self._selection = self._stepper.initial_state(), Selection()
            if experiment.config.init_from:
                log_merge(self._stepper.merge.fates)
        self._stepper.merge.arrays.clear()  # The state holds them now, and they can be large.
        self.step = int(self._state.step)
        self._metrics = Metrics(folder, self.step) if hosts.is_primary() else None
        self._unread: list[tuple[int, Outcome]] = []
        self._losses: list[float] = []
        self._remark = ""
        self._stopping = False
        log.info(
            "%s step %d of %d on %d %s device(s), in %s",
            *("Resuming at" if restored else "Starting at", self.step, experiment.total_steps),
            *(self._mesh.size, jax.default_backend(), folder),
        )
        if experiment.plan.batch_slots < self._stepper.row_multiple * experiment.row_length:
            log.warning("A batch has too few rows to keep every device busy; raise batch.slots.")

    def to_the_end(self, stop: threading.Event, profiler: Profiler) -> None:
        total, eval_every = self._experiment.total_steps, self._experiment.eval_every
        with progress("steps", total, self.step) as update:
            while self.step < total and not self._out_of_patience:
                self._take_step(stop.is_set())
                # Reading one step behind lets the host build a batch while the device works.
                self._read_outcomes(leave=1)
                profiler.after(self.step, self._state)
                evaluating = bool(self._dev and self.step % eval_every == 0) or self.step == total
                if evaluating or self._stopping or self.step % self._config.checkpoint_every == 0:
                    self._read_outcomes(leave=0)
                    if evaluating:
                        self._evaluate()
                    if self._metrics:
                        self._metrics.flush()
                    self._checkpoints.save(self.step, self._state, self._selection)
                    if self._stopping:
                        self._checkpoints.wait()
                        raise PreemptedError(
                            f"saved step {self.step} on SIGTERM. The same command resumes from it."
                        )
                update(self.step, self._remark)
        if self._out_of_patience:
            log.info("Stopped early: no gain on dev in %d evaluations", self._patience)
        log.info("The model of step %d is in %s/model", self._selection.best_step, self._folder)

    @property
    def _out_of_patience(self) -> bool:
        return 0 < self._patience <= self._selection.stale_evaluations

    def _take_step(self, stop: bool) -> None:
        experiment, mesh = self._experiment, self._mesh
        examples, rows = experiment.batch(self.step)
        self._state, outcome = self._stepper.step(
            self._state,
            place_batch(examples, rows.padded(self._stepper.row_multiple), mesh),
            np.int32(experiment.config.seed),
            place_rows(np.full(len(mesh.local_devices), stop), mesh),
        )
        self.step += 1
        self._unread.append((self.step, outcome))

    def _read_outcomes(self, leave: int) -> None:
        while len(self._unread) > leave:
            step, outcome = self._unread.pop(0)
            loss, gradient_norm = float(outcome.loss), float(outcome.gradient_norm)
            if not math.isfinite(loss + gradient_norm):
                raise TrainingError(diverged("the loss or its gradient", step))
            self._stopping |= bool(outcome.stop)
            self._losses.append(loss)
            if step % self._config.log_every == 0 or step == self._experiment.total_steps:
                mean, self._losses = float(np.mean(self._losses)), []
                self._remark = f"loss {mean:.4f}"
                self._record(step, {"train/loss": mean, "train/gradient_norm": gradient_norm})

    def _evaluate(self) -> None:
        """Scores dev at the threshold that it chooses, and exports the model if dev accepts it."""
        experiment = self._experiment
        variables = hosts.gather(self._state.variables, self._mesh)
        predictor = experiment.predictor(variables, self._threshold, self._mesh)
        if self._dev:
            report = score_dev(predictor, self._dev, experiment.rules.doubt_dev)
            self._record(self.step, {f"dev/{name}": report[name] for name in _RECORDED})
            log.info(
                "Step %d: dev F1 %.2f (%s) at threshold %.2f",
                *(self.step, 100 * report["f1"], interval(report), report["threshold"]),
            )
            if not self._selection.accepts(self.step, report, self._doubtful):
                return
            predictor = dataclasses.replace(predictor, threshold=report["threshold"])
        else:
            self._selection.best_step = self.step
        predictors = [predictor]
        if experiment.kept:
            predictors = [part.predictor for part in Model(predictor, *experiment.kept).parts]
        hosts.on_primary(lambda: save_predictors(predictors, self._folder / "model"))

    def _record(self, step: int, values: dict[str, float]) -> None:
        if self._metrics:
            self._metrics.write(step, values)
