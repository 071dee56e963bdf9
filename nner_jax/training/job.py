"""One `train` command: its data, its workdir, its run or runs, and their reports."""

import functools
import json
import logging
from collections.abc import Callable, Iterator, Sequence

import jax
from etils import epath

from nner_jax import model_folder
from nner_jax.config import Config
from nner_jax.config.validation import source_names
from nner_jax.config.versions import FORMAT_VERSION, RULES, as_begun
from nner_jax.devices import mesh_of
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.files import remove, write_whole
from nner_jax.inference import Model, load_predictors
from nner_jax.scoring import LOWEST_THRESHOLD, Report, Scorer, choose_threshold
from nner_jax.training import advice, hosts, workdir
from nner_jax.training.annotations import Annotations
from nner_jax.training.experiment import Experiment
from nner_jax.training.holdout import Sides, folds_of
from nner_jax.training.loop import fit
from nner_jax.training.opening import opened
from nner_jax.training.splits import load_splits

log = logging.getLogger(__name__)


def train(config: Config, folder: epath.Path, profile_steps: int = 0) -> dict[str, Report | None]:
    """Trains, or resumes, and returns the reports of the model as it was exported."""
    version = FORMAT_VERSION
    if earlier := workdir.read_record(folder):
        version, config = earlier.version, as_begun(config, earlier.config, earlier.version)
    if config.data.unlabelled and not config.teacher:
        raise InputError(
            "config: data.unlabelled needs a teacher. Without one, give the text to `pretrain`, "
            "and start from the result with init_from."
        )
    splits = load_splits(config.data, config.seed, RULES[version])
    folds = folds_of(splits.train, config.data.folds, config.seed) if config.data.folds else []
    with opened(config, folder, version, splits) as (origin, lessons):

        def experiment_on(documents: Sequence[Document]) -> Experiment:
            gold = Annotations(
                documents, ", ".join(source_names(config.data.train)), RULES[version]
            )
            return Experiment(config, [gold, *filter(None, [lessons])], origin, RULES[version])

        for line in advice.before_training(splits):
            log.warning("%s", line)
        if folds:
            dev = _cross_validate(experiment_on, folds, folder / "folds")
            log.info("Training on all the data")
            fit(experiment_on(splits.train), folder, (), dev["threshold"], profile_steps)
        else:
            fit(experiment_on(splits.train), folder, splits.dev, profile_steps=profile_steps)
        model = _load(folder)
        dev = dev if folds else model.score(splits.dev)
        results = {"dev": dev, "test": model.score(splits.test) if splits.test else None}
        for line in advice.after_training(config, splits, model, dev):
            log.warning("%s", line)
        content = json.dumps(results, indent=2).encode()
        hosts.on_primary(lambda: write_whole(folder / "results.json", content))
    return results


def _cross_validate(
    experiment_on: Callable[[Sequence[Document]], Experiment],
    folds: Sequence[Sides],
    folder: epath.Path,
) -> Report:
    """The pooled report. A fold's model never sees what it is scored on, not even to stop."""
    for number, (documents, _) in enumerate(folds, start=1):
        own = folder / str(number)
        if not (own / "model" / model_folder.WEIGHTS).exists():
            log.info("Fold %d of %d", number, len(folds))
            fit(experiment_on(documents), own)
        hosts.on_primary(functools.partial(remove, own / "checkpoints"))

    def pairs(
        scorer: Scorer, threshold: float, in_full: bool
    ) -> Iterator[tuple[Document, Document]]:
        for number, (_, held) in enumerate(folds, start=1):
            model = Model(_load(folder / str(number)).predictor)
            yield from zip(held, model.judge(held, scorer, threshold, None, in_full), strict=True)

    pooled = Scorer()
    for _ in pairs(pooled, choose_threshold(pairs(Scorer(), LOWEST_THRESHOLD, False)), True):
        pass
    return pooled.report() | {"folds": len(folds)}


def _load(folder: epath.Path) -> Model:
    return Model(*load_predictors(folder / "model", mesh_of(jax.devices())))
