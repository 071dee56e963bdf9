"""One `train` command: its data, its workdir, its run or runs, and their reports."""

import contextlib
import functools
import json
import logging
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
from etils import epath

from nner_jax import model_folder
from nner_jax.config import Config
from nner_jax.config.entries import source_names
from nner_jax.config.validation import Decoding
from nner_jax.config.versions import RULES, Command, Rules
from nner_jax.devices import mesh_of
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.files import remove, write_whole
from nner_jax.inference import Model, load_predictors
from nner_jax.marking import marking_of
from nner_jax.reports.terminal import model_card
from nner_jax.scoring import LOWEST_THRESHOLD, Report, Scorer, choose_threshold
from nner_jax.training import advice, hosts, workdir
from nner_jax.training.advice import count_leaks
from nner_jax.training.annotations import Annotations
from nner_jax.training.experiment import Experiment
from nner_jax.training.holdout import Sides, folds_of
from nner_jax.training.loop import fit
from nner_jax.training.opening import opened
from nner_jax.training.origin import Origin
from nner_jax.training.sources import Source
from nner_jax.training.splits import Splits, load_splits
from nner_jax.training.teachers import teaching_models

log = logging.getLogger(__name__)


class Job(NamedTuple):
    config: Config
    rules: Rules
    splits: Splits
    folds: Sequence[Sides]
    origin: Origin | None
    others: Sequence[Source]  # Besides the annotations.

    def experiment_on(self, documents: Sequence[Document]) -> Experiment:
        config, rules, splits, _, origin, others = self
        name = ", ".join(source_names(config.data.train))
        gold = [Annotations(documents, name, rules, splits.dev)] if documents else []
        return Experiment(config, [*gold, *others], origin, rules, [*splits.dev, *splits.test])

    def fold_models(self, folder: epath.Path) -> Iterator[tuple[Model, list[Document]]]:
        """Each with what it never saw, not even to stop. Those that `folder` lacks are trained."""
        for number, (documents, held) in enumerate(self.folds, start=1):
            own = folder / "folds" / str(number)
            if not (own / "model" / model_folder.WEIGHTS).exists():
                log.info("Fold %d of %d", number, len(self.folds))
                fit(self.experiment_on(documents), own)
            hosts.on_primary(functools.partial(remove, own / "checkpoints"))
            yield Model(_load(own).predictor), held


@contextlib.contextmanager
def begun(config: Config, folder: epath.Path, command: Command) -> Iterator[Job]:
    run = workdir.resumed(folder, config, command)
    config, rules = run.config, RULES[run.version]
    _check_sources(config)
    splits = load_splits(config.data, config.seed, rules)
    folds = folds_of(splits.train, config.data.folds, config.seed) if config.data.folds else []
    with opened(run, folder, splits) as (origin, others):
        yield Job(config, rules, splits, folds, origin, others)


def train(
    config: Config, folder: epath.Path, profile_steps: int = 0, command: Command = Command()
) -> dict[str, Report | None]:
    """Trains, or resumes, and returns the reports of the model as it was exported."""
    with begun(config, folder, command) as job:
        config, _, splits, folds, origin, others = job
        for line in advice.before_training(splits, others, config.data):
            log.warning("%s", line)
        leaks = count_leaks(splits, folds, [*others, *(origin.predictors if origin else ())])
        dev = _cross_validate(job, folder) if folds else None
        if folds:
            log.info("Training on all the data")
        threshold = dev["threshold"] if dev and _decisive(splits.train) else None
        decisive = _decisive(splits.dev)
        fit(job.experiment_on(splits.train), folder, decisive, threshold, profile_steps)
        model = _load(folder)
        dev = model.score(splits.dev) if splits.dev else dev
        results = {"dev": dev, "test": model.score(splits.test) if splits.test else None}
        results = {name: report and report | leaks[name] for name, report in results.items()}
        for line in advice.after_training(config, splits, model, dev):
            log.warning("%s", line)
        content = json.dumps(results, indent=2).encode()
        hosts.on_primary(lambda: write_whole(folder / "results.json", content))
        card = model_card(model.labels, results).encode(errors="replace")
        hosts.on_primary(lambda: write_whole(folder / "model" / model_folder.CARD, card))
    return results


def _check_sources(config: Config) -> None:
    data = config.data
    if not (data.train or config.teacher or data.names):
        raise InputError("config: data.train is empty. Pass --config.data.train=PATH.")
    if data.unlabelled and not (data.names or teaching_models(config)):
        raise InputError(
            "config: data.unlabelled needs a teacher that is a model, or data.names. Without "
            "either, give the text to `pretrain`, and start from the result with init_from."
        )
    if data.folds and not data.train:
        raise InputError("config: data.folds divides data.train, which is empty.")


def _decisive(dev: Sequence[Document]) -> list[Document]:
    """Partial gold would favour the model and the threshold that find least."""
    whole = [document for document in dev if marking_of(document).partial is not True]
    return whole if any(document.entities for document in whole) else []


def _cross_validate(job: Job, folder: epath.Path) -> Report:
    """The pooled report."""

    def pairs(scorer: Scorer, at: float, in_full: bool) -> Iterator[Any]:
        for model, held in job.fold_models(folder):
            yield from zip(held, model.judge(held, scorer, Decoding(at), in_full), strict=True)

    threshold = choose_threshold(pairs(Scorer(), LOWEST_THRESHOLD, False))
    deque(pairs(pooled := Scorer(), threshold, True), 0)
    return pooled.report() | {"folds": len(job.folds)}


def _load(folder: epath.Path) -> Model:
    return Model(*load_predictors(folder / "model", mesh_of(jax.devices())))
