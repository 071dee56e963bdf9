"""A command's annotated data with its workdir, and the runs that it trains on them."""

import contextlib
import functools
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import jax
from etils import epath

from nner_jax.config import Config
from nner_jax.config.entries import source_names
from nner_jax.config.loading import Command
from nner_jax.config.schema import NamedConfig
from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.devices import hosts
from nner_jax.devices.mesh import mesh_of
from nner_jax.inference import Predictor, load_predictors
from nner_jax.pipeline import Pipeline
from nner_jax.scoring.scorer import Report
from nner_jax.sources.annotations import Annotations
from nner_jax.sources.background import background_for
from nner_jax.sources.holdout import Sides, folds_of
from nner_jax.sources.privacy import is_public
from nner_jax.sources.scored_sentences import without_scored
from nner_jax.sources.splits import Splits, load_splits
from nner_jax.sources.teachers import teaching_models
from nner_jax.storage.card import folder_contents, model_card
from nner_jax.storage.model_folder import CARD, WEIGHTS
from nner_jax.storage.rules import Rules
from nner_jax.storage.workdir import CHECKPOINTS, FOLDS, MODEL
from nner_jax.system.atomic import write_whole
from nner_jax.system.paths import remove
from nner_jax.training.experiment import Experiment
from nner_jax.training.loop import fit
from nner_jax.workflows.opening import Inputs, opened, run_in
from nner_jax.workflows.starts import with_start

log = logging.getLogger(__name__)


class Job(NamedTuple):
    folder: epath.Path
    config: Config
    rules: Rules
    splits: Splits
    folds: Sequence[Sides]
    inputs: Inputs

    def experiment_on(self, documents: Sequence[Document]) -> Experiment:
        sources = list(self.inputs.sources)
        initial = self.inputs.initial
        if documents:
            name = ", ".join(source_names(self.config.data.train))
            splits = self.splits
            if initial and initial.predictors[0].takes_labels and self._has_fixed_labels:
                documents = [*documents, *background_for(documents, initial.predictors[0])]
            sources.insert(0, Annotations(documents, name, self.rules, splits.dev, splits.as_given))
        held_out = [*self.splits.dev, *self.splits.test]
        return Experiment(self.config, sources, initial, self.rules, held_out)

    @property
    def _has_fixed_labels(self) -> bool:
        return isinstance(self.config.head, NamedConfig) and self.config.head.fixed_labels

    def fold_models(self) -> Iterator[tuple[Predictor, list[Document]]]:
        """Each fold's network, and the documents that it never saw, not even to stop.

        Those that the workdir lacks are trained.
        """
        for number, fold in enumerate(self.folds, start=1):
            folder = self.folder / FOLDS / str(number)
            if not (folder / MODEL / WEIGHTS).exists():
                log.info("Fold %d of %d", number, len(self.folds))
                fit(self.experiment_on(fold.train), folder)
            hosts.on_primary(functools.partial(remove, folder / CHECKPOINTS))
            yield exported(folder).predictors[0], fold.held_out


@contextlib.contextmanager
def begun(config: Config, folder: epath.Path, command: Command) -> Iterator[Job]:
    run = run_in(folder, config, command)
    config = run.config
    _check_sources(config)
    splits = load_splits(config.data, config.seed, run.rules)
    config = with_start(config, splits)
    run = run._replace(config=config)
    folds = _folds(splits, config, run.rules) if config.data.folds else []
    with opened(run, folder, splits) as inputs:
        yield Job(folder, config, run.rules, splits, folds, inputs)


def exported(folder: epath.Path) -> Pipeline:
    """The model that a run has left in its workdir, on the devices of all hosts."""
    return Pipeline.of(load_predictors(folder / MODEL, mesh_of(jax.devices())))


def _folds(splits: Splits, config: Config, rules: Rules) -> list[Sides]:
    folds = folds_of(splits.train, config.data.folds, config.seed)
    if not rules.guarded_splits:
        return folds
    return [Sides(without_scored(train, held_out), held_out) for train, held_out in folds]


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


def write_card(
    folder: epath.Path, labels: Sequence[str], results: Mapping[str, Report | None], config: Config
) -> None:
    contents = folder_contents(is_public(config), getattr(config.head, "form", ""))
    card = model_card(labels, results, contents)
    write_whole(folder / MODEL / CARD, card.encode(errors="replace"))
