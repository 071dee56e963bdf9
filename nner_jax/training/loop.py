"""The training loop."""

import contextlib
import dataclasses
import json
import logging
import math
import threading
import zlib

import jax
import numpy as np
from etils import epath

from nner_jax.config import Config
from nner_jax.devices import cache_compilations, mesh_of, place_batch, place_rows, place_whole
from nner_jax.document import Document
from nner_jax.errors import InputError, PreemptedError, TrainingError
from nner_jax.files import write_whole
from nner_jax.inference import Model, load_predictor, save_predictor
from nner_jax.progress import progress
from nner_jax.scoring import LOWEST_THRESHOLD, Report, best_threshold
from nner_jax.training import hosts, workdir
from nner_jax.training.checkpoints import Checkpoints, Selection, diverged
from nner_jax.training.experiment import Experiment
from nner_jax.training.metrics import Metrics
from nner_jax.training.profiling import Profiler
from nner_jax.training.splits import Splits, load_splits
from nner_jax.training.step import Outcome, Stepper

log = logging.getLogger(__name__)


def train(config: Config, folder: epath.Path, profile_steps: int = 0) -> dict[str, Report | None]:
    """Trains, or resumes, and returns the reports of the best model as it was exported."""
    cache_compilations()
    splits = load_splits(config.data, config.seed)
    corpus = splits.fingerprints()
    settings = dataclasses.asdict(config) | {"data": corpus}
    if not hosts.all_agree(zlib.crc32(json.dumps(settings).encode())):
        raise InputError(
            "the hosts differ in config or corpus. Give each the same command and data."
        )
    with contextlib.ExitStack() as stack:
        hosts.on_primary(lambda: workdir.lock(folder, until=stack))
        hosts.on_primary(lambda: workdir.claim(folder, config, corpus))
        checkpoints = stack.enter_context(contextlib.closing(Checkpoints(folder / "checkpoints")))
        run = Run(Experiment(config, splits.train), splits, folder, checkpoints)
        with hosts.stop_requests() as stop, Profiler(folder, run.step, profile_steps) as profiler:
            run.to_the_end(stop, profiler)
        results = run.results()
        content = json.dumps(results, indent=2).encode()
        hosts.on_primary(lambda: write_whole(folder / "results.json", content))
    return results


class Run:
    """An experiment in progress. Every host makes the same calls and the same decisions."""

    def __init__(
        self, experiment: Experiment, splits: Splits, folder: epath.Path, checkpoints: Checkpoints
    ) -> None:
        self._experiment, self._splits = experiment, splits
        self._config = experiment.config.train
        self._folder, self._checkpoints = folder, checkpoints
        self._mesh = mesh_of(jax.devices())
        self._stepper = Stepper(experiment, self._mesh)
        if restored := checkpoints.restore(self._stepper.shapes):
            self._state = place_whole(restored[0], self._mesh, self._stepper.shardings)
            self._selection = restored[1]
        else:
            self._state, self._selection = self._stepper.initial_state(), Selection()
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
            log.warning("A batch has too few rows to keep every device busy; raise batch.rows.")

    def to_the_end(self, stop: threading.Event, profiler: Profiler) -> None:
        total, eval_every = self._experiment.total_steps, self._experiment.eval_every
        with progress("steps", total, self.step) as update:
            while self.step < total and not self._out_of_patience:
                self._take_step(stop.is_set())
                # Reading one step behind lets the host build a batch while the device works.
                self._read_outcomes(leave=1)
                profiler.after(self.step, self._state)
                evaluating = self.step % eval_every == 0 or self.step == total
                if evaluating or self._stopping or self.step % self._config.checkpoint_every == 0:
                    self._read_outcomes(leave=0)
                    if evaluating:
                        self._evaluate()
                    self._checkpoints.save(self.step, self._state, self._selection)
                    if self._stopping:
                        raise PreemptedError(
                            f"saved step {self.step} on SIGTERM. The same command resumes from it."
                        )
                update(self.step, self._remark)
        if self._out_of_patience:
            log.info("Stopped early: no gain on dev in %d evaluations", self._config.patience)

    def results(self) -> dict[str, Report | None]:
        del self._state
        log.info(
            "The best model, of step %d, is in %s/model", self._selection.best_step, self._folder
        )
        model = Model(load_predictor(self._folder / "model", self._mesh))
        test = self._splits.test
        return {"dev": model.score(self._splits.dev), "test": model.score(test) if test else None}

    @property
    def _out_of_patience(self) -> bool:
        return 0 < self._config.patience <= self._selection.stale_evaluations

    def _take_step(self, stop: bool) -> None:
        experiment, mesh = self._experiment, self._mesh
        rows = experiment.rows(self.step).padded(self._stepper.row_multiple)
        self._state, outcome = self._stepper.step(
            self._state,
            place_batch(experiment.examples, rows, mesh),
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
        """Scores dev at its best threshold, and exports the model if none has done better."""
        dev, selection = self._splits.dev, self._selection
        variables = hosts.gather(self._state.variables, self._mesh)
        predictor = self._experiment.predictor(variables, LOWEST_THRESHOLD, self._mesh)
        predicted: list[Document] = []
        report = Model(predictor).score(dev, predicted=predicted)
        threshold, counts = best_threshold(zip(dev, predicted, strict=True))
        values = {f"dev/{name}": value for name, value in counts.scores().items()}
        self._record(self.step, values | {"dev/threshold": threshold})
        log.info("Step %d: dev F1 %.2f at threshold %.2f", self.step, 100 * counts.f1, threshold)

        # Boundaries decide between models that find no entity, as those without a span classifier.
        score = counts.f1 or (report["start"]["f1"] + report["end"]["f1"]) / 2 - 1
        if score > selection.best_score:
            selection.stale_evaluations = 0
        elif score > -1:
            selection.stale_evaluations += 1
        if score >= selection.best_score:
            selection.best_score, selection.best_step = score, self.step
            best = dataclasses.replace(predictor, threshold=threshold)
            hosts.on_primary(lambda: save_predictor(best, self._folder / "model"))

    def _record(self, step: int, values: dict[str, float]) -> None:
        if self._metrics:
            self._metrics.write(step, values)
