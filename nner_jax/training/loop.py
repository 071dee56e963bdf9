"""The training loop."""

import contextlib
import logging
import math
import threading
from collections.abc import Sequence

import jax
import numpy as np
from etils import epath

from nner_jax.core.document import Document
from nner_jax.core.errors import PreemptedError, TrainingError
from nner_jax.devices import hosts
from nner_jax.devices.mesh import gather, mesh_of, place_batch, place_rows, place_whole
from nner_jax.devices.platform import Platform
from nner_jax.evaluation.thresholds import tuned_on
from nner_jax.inference import Predictor
from nner_jax.inference.saving import save_in_workdir
from nner_jax.pipeline import Pipeline
from nner_jax.scoring.tables import interval
from nner_jax.storage.workdir import CHECKPOINTS
from nner_jax.system.process import release_freed_memory
from nner_jax.system.progress import progress
from nner_jax.training.checkpoints import Checkpoints, diverged
from nner_jax.training.experiment import Experiment
from nner_jax.training.initial_model import log_merge
from nner_jax.training.metrics import Metrics
from nner_jax.training.profiler import Profiler
from nner_jax.training.selection import USUAL_PATIENCE, Selection, is_small
from nner_jax.training.step import Outcome, State, Stepper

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
    with contextlib.closing(Checkpoints(folder / CHECKPOINTS)) as checkpoints:
        run = Run(experiment, dev, threshold or experiment.form.threshold, folder, checkpoints)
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
        self._experiment = experiment
        self._config = experiment.config.train
        self._dev = dev
        self._threshold = threshold
        self._folder = folder
        self._checkpoints = checkpoints
        self._dev_is_small = is_small(dev)
        self._patience = self._config.patience
        if self._patience < 0:
            self._patience = 0 if self._dev_is_small else USUAL_PATIENCE
        self._mesh = mesh_of(jax.devices())
        self._stepper = Stepper(experiment, self._mesh)
        self._state, self._selection = self._restored_or_new()
        self.step = int(self._state.step)
        self._metrics = Metrics(folder, self.step) if hosts.is_primary() else None
        self._unread: list[tuple[int, Outcome]] = []
        self._losses: list[float] = []
        self._remark = ""
        self._stopping = False
        self._announce()

    def to_the_end(self, stop: threading.Event, profiler: Profiler) -> None:
        total = self._experiment.total_steps
        eval_every = self._experiment.eval_every
        self._make_room()
        with progress("steps", total, self.step) as update:
            while self.step < total and not self._out_of_patience:
                self._take_step(stop.is_set())
                # Reading one step behind lets the host build a batch while the device works.
                self._read_outcomes(leave=1)
                profiler.after(self.step, self._state)
                evaluating = bool(self._dev and self.step % eval_every == 0) or self.step == total
                if evaluating or self._stopping or self.step % self._config.checkpoint_every == 0:
                    self._read_outcomes(leave=0)
                    self._make_room()
                    if evaluating:
                        self._evaluate()
                    self._save()
                    self._make_room()
                update(self.step, self._remark)
        if self._out_of_patience:
            log.info("Stopped early: no gain on dev in %d evaluations", self._patience)
        log.info("The model of step %d is in %s/model", self._selection.best_step, self._folder)

    def _restored_or_new(self) -> tuple[State, Selection]:
        stepper = self._stepper
        if restored := self._checkpoints.restore(stepper.shapes):
            arrays, selection = restored
            state = place_whole(arrays, self._mesh, stepper.shardings)
        else:
            state = stepper.initial_state()
            selection = Selection()
            if self._experiment.config.init_from:
                log_merge(stepper.merge.fates)
        stepper.merge.arrays.clear()  # The state holds them now, and they can be large.
        return state, selection

    def _announce(self) -> None:
        experiment = self._experiment
        log.info(
            "%s step %d of %d on %d %s device(s), in %s",
            "Resuming at" if self.step else "Starting at",
            self.step,
            experiment.total_steps,
            self._mesh.size,
            jax.default_backend(),
            self._folder,
        )
        if experiment.plan.batch_slots < self._stepper.row_multiple * experiment.row_length:
            log.warning("A batch has too few rows to keep every device busy; raise batch.slots.")

    def _save(self) -> None:
        if self._metrics:
            self._metrics.flush()
        self._checkpoints.save(self.step, self._state, self._selection)
        if self._stopping:
            self._checkpoints.wait()
            raise PreemptedError(
                f"saved step {self.step} on SIGTERM. The same command resumes from it."
            )

    def _make_room(self) -> None:
        """On a CPU, a step needs its scratch space as one block of the host's memory.

        Whatever else is allocated, above all for a checkpoint, breaks up the block that the last
        step freed. The next step then takes a new one, and the process would keep the pieces.
        """
        if Platform.of(self._mesh, self._experiment.config.encoder).is_cpu:
            self._checkpoints.wait()
            release_freed_memory()

    @property
    def _out_of_patience(self) -> bool:
        return 0 < self._patience <= self._selection.stale_evaluations

    def _take_step(self, stop: bool) -> None:
        examples, rows = self._experiment.batch(self.step)
        batch = place_batch(examples, rows.padded(self._stepper.row_multiple), self._mesh)
        seed = np.int32(self._experiment.config.seed)
        stops = place_rows(np.full(len(self._mesh.local_devices), stop), self._mesh)
        self._state, outcome = self._stepper.step(self._state, batch, seed, stops)
        self.step += 1
        self._unread.append((self.step, outcome))

    def _read_outcomes(self, leave: int) -> None:
        while len(self._unread) > leave:
            step, outcome = self._unread.pop(0)
            loss = float(outcome.loss)
            gradient_norm = float(outcome.gradient_norm)
            if not math.isfinite(loss + gradient_norm):
                raise TrainingError(diverged("the loss or its gradient", step))
            self._stopping |= bool(outcome.stop)
            self._losses.append(loss)
            if step % self._config.log_every == 0 or step == self._experiment.total_steps:
                mean = float(np.mean(self._losses))
                self._losses.clear()
                self._remark = f"loss {mean:.4f}"
                self._record(step, {"train/loss": mean, "train/gradient_norm": gradient_norm})

    def _evaluate(self) -> None:
        """Scores dev at the threshold that it chooses, and exports the model if dev accepts it."""
        variables = gather(self._state.variables, self._mesh)
        predictor = self._experiment.predictor(variables, self._threshold, self._mesh)
        if not self._dev:
            self._selection.best_step = self.step
            self._export(predictor)
            return
        predictor, report = tuned_on(self._dev, predictor)
        self._record(self.step, {f"dev/{name}": report[name] for name in _RECORDED})
        log.info(
            "Step %d: dev F1 %.2f (%s) at threshold %.2f",
            self.step,
            100 * report["f1"],
            interval(report),
            report["threshold"],
        )
        if self._selection.accepts(self.step, report, self._dev_is_small):
            self._export(predictor)

    def _export(self, predictor: Predictor) -> None:
        predictors = [predictor]
        if self._experiment.kept:  # Only those are kept that have a label which it lacks.
            predictors = Pipeline.of([predictor, *self._experiment.kept]).predictors
        hosts.on_primary(lambda: save_in_workdir(predictors, self._folder))

    def _record(self, step: int, values: dict[str, float]) -> None:
        if self._metrics:
            self._metrics.write(step, values)
