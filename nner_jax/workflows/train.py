"""The command `train`: its run or runs, and their reports."""

import json
import logging
from collections.abc import Sequence

from etils import epath

from nner_jax.config import Config
from nner_jax.config.loading import Command
from nner_jax.core.coverage import is_partial
from nner_jax.core.document import Document, count_entities
from nner_jax.devices import hosts
from nner_jax.evaluation.judging import judge, score
from nner_jax.evaluation.thresholds import curve_of, recognise_all
from nner_jax.pipeline import Options, Pipeline
from nner_jax.scoring import Report, Scorer
from nner_jax.storage.workdir import RESULTS
from nner_jax.system.atomic import write_whole
from nner_jax.training.loop import fit
from nner_jax.workflows import advice
from nner_jax.workflows.job import Job, begun, exported, write_card
from nner_jax.workflows.leaks import count_leaks

log = logging.getLogger(__name__)

Results = dict[str, Report | None]  # By split.


def train(
    config: Config, folder: epath.Path, profile_steps: int = 0, command: Command = Command()
) -> Results:
    """Trains, or resumes, and returns the reports of the model as it was exported."""
    with begun(config, folder, command) as job:
        splits = job.splits
        for line in advice.before_training(splits, job.inputs.sources):
            log.warning("%s", line)
        leaks = count_leaks(job)
        dev = None
        threshold = None
        if job.folds:
            dev = _cross_validate(job)
            threshold = dev["threshold"] if _decisive(splits.train) else None
            log.info("Training on all the data")
        fit(
            job.experiment_on(splits.train), folder, _decisive(splits.dev), threshold, profile_steps
        )

        model = exported(folder)
        if splits.dev:
            dev = score(model, splits.dev)
        test = score(model, splits.test) if splits.test else None
        results: Results = {"dev": dev, "test": test}
        for split, report in results.items():
            if report:
                report["leaks"] = leaks[split]
        for line in advice.after_training(job.config, splits, model, dev):
            log.warning("%s", line)
        hosts.on_primary(lambda: _write_results(job, model, results))
    return results


def _decisive(dev: Sequence[Document]) -> list[Document]:
    """The documents that may choose a model and a threshold.

    Partial gold would favour those that find least.
    """
    whole = [document for document in dev if not is_partial(document)]
    return whole if count_entities(whole) else []


def _cross_validate(job: Job) -> Report:
    """The pooled report of the folds, at the threshold that they choose together."""
    held_out = []
    for predictor, documents in job.fold_models():
        held_out += recognise_all(Pipeline.of([predictor]), documents)
    options = Options(threshold=curve_of(held_out).best_threshold())
    pooled = Scorer()
    for predictor, documents in job.fold_models():
        judge(Pipeline.of([predictor]), documents, options, pooled)
    return pooled.report() | {"folds": len(job.folds)}


def _write_results(job: Job, model: Pipeline, results: Results) -> None:
    write_whole(job.folder / RESULTS, json.dumps(results, indent=2).encode())
    write_card(job.folder, model.labels, results, job.config)
