"""What every training command does first: it checks its inputs, and makes the workdir its own."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from etils import epath

from nner_jax.config import Config
from nner_jax.config.entries import source_names
from nner_jax.config.loading import Command
from nner_jax.config.schema import NamedConfig
from nner_jax.core.coverage import coverage_of
from nner_jax.core.document import Document, labels_in
from nner_jax.core.errors import InputError
from nner_jax.core.overlaps import overlap_in
from nner_jax.devices import hosts
from nner_jax.nn.pretrained.vectors import fingerprint_vectors
from nner_jax.sources.base import Source
from nner_jax.sources.labelled_text import LabelledText
from nner_jax.sources.name_list import NameListLabels
from nner_jax.sources.plain_text import PlainText
from nner_jax.sources.predictions import Predictions, read_predictions
from nner_jax.sources.splits import Splits, fingerprint
from nner_jax.sources.teachers import TeacherLabels, teaching_models
from nner_jax.storage import resuming, workdir
from nner_jax.storage.input_models import InputModel, find_input_model, keep_copy
from nner_jax.storage.locating import is_bundled
from nner_jax.storage.workdir import RunRecord
from nner_jax.training.batch_size import with_slots
from nner_jax.training.initial_model import InitialModel
from nner_jax.workflows.starts import for_named_start


class Inputs(NamedTuple):
    """What a run has besides its annotations."""

    initial: InitialModel | None
    sources: list[Source]


def run_in(folder: epath.Path, config: Config, command: Command) -> RunRecord:
    """The run that a command means in this workdir: the one that is there, or else a new one."""
    if earlier := workdir.read_record(folder):
        if config.init_from and earlier.config.head.kind == NamedConfig.kind:
            config = for_named_start(config)
        return resuming.resumed(earlier, config, command)
    return RunRecord(with_slots(config), command)


@contextlib.contextmanager
def opened(run: RunRecord, folder: epath.Path, splits: Splits) -> Iterator[Inputs]:
    """Holds the workdir for the time of the block."""
    config = run.config
    models = _input_models(config, folder)
    initial = None
    if models["init_from"]:
        initial = InitialModel(models["init_from"][0], config.encoder, run.command.given)
    text = PlainText(config.data, folder / workdir.SHARDS)
    on_text = _sources_on_text(config, models["teacher"], text, splits.train)
    predicted = read_predictions(config)
    run = run._replace(
        corpus=splits.fingerprints(run.rules) | _other_fingerprints(config, on_text, predicted),
        models={key: [model.fingerprint for model in models[key]] for key in models},
    )
    if not hosts.all_agree(resuming.checksum(run)):
        raise InputError(
            "the hosts differ in config or corpus. Give each the same command and data."
        )
    taught = labels_in(predicted).union(*(source.labels.names for source in on_text))
    annotated = _annotated(config, splits, taught)
    sources: list[Source] = list(on_text)
    if predicted:
        name = f"{', '.join(source_names(config.teacher))} (teacher)"
        sources.insert(0, Predictions.beyond(annotated, predicted, name, run.rules))
    with contextlib.ExitStack() as stack:
        hosts.on_primary(lambda: workdir.lock(folder, until=stack))
        hosts.on_primary(lambda: _claim(folder, run, models))
        if on_text:
            hosts.on_primary(lambda: text.store(annotated))
        for source in on_text:
            source.prepare()
        yield Inputs(initial, sources)


def _input_models(config: Config, folder: epath.Path) -> dict[str, list[InputModel]]:
    """The models in init_from and in teacher, by that key."""
    earlier = workdir.read_record(folder)
    models = {}
    for key, names in _model_names(config).items():
        recorded = {}
        if earlier and set(names).issubset(source_names(getattr(earlier.config, key))):
            as_named = [
                name for name in source_names(getattr(earlier.config, key)) if name in names
            ]
            recorded = dict(zip(as_named, earlier.models[key], strict=False))
        models[key] = [
            find_input_model(name, key, folder, recorded.get(name, "")) for name in names
        ]
    return models


def _model_names(config: Config) -> dict[str, list[str]]:
    return {"init_from": source_names(config.init_from), "teacher": teaching_models(config)}


def _claim(folder: epath.Path, run: RunRecord, models: Mapping[str, Sequence[InputModel]]) -> None:
    resuming.check_same_run(folder, run)
    workdir.write_record(folder, run)
    # A user's own teacher may be far larger than the run, and no release replaces it.
    bundled_teachers = [model for model in models["teacher"] if is_bundled(model.name)]
    for model in [*models["init_from"], *bundled_teachers]:
        keep_copy(model, folder)


def _sources_on_text(
    config: Config, teachers: Sequence[InputModel], text: PlainText, train: Sequence[Document]
) -> list[LabelledText]:
    sources: list[LabelledText] = []
    if teachers:
        taught = TeacherLabels(teachers, text, config, labels_in(train))
        if not config.data.unlabelled:
            raise InputError("config: teacher needs data.unlabelled, the plain text to teach on.")
        if train and not any(coverage_of(document).labels for document in train):
            taught.follow(labels_in(train))
        sources.append(taught)
    if config.data.names:
        overlap = overlap_in(train) if config.overlap == "auto" else config.overlap
        sources.append(NameListLabels(config.data, text, overlap))
    if config.data.unlabelled and not sources:
        sources.append(LabelledText(text))
    return sources


def _other_fingerprints(
    config: Config, on_text: Sequence[LabelledText], predicted: Sequence[Document]
) -> dict[str, str]:
    """Those of the inputs that are neither splits nor models."""
    found = {}
    if not config.init_from:
        found["vectors"] = fingerprint_vectors(getattr(config.encoder, "vectors", ""))
    if predicted:
        found["predictions"] = fingerprint(predicted, with_scores=True)
    if on_text:
        found["unlabelled"] = on_text[0].text.fingerprint()
    for source in on_text:
        if isinstance(source, NameListLabels):
            found["names"] = source.fingerprint
        if isinstance(source, TeacherLabels):
            found["teacher_labels"] = source.fingerprint
    return {name: value for name, value in found.items() if value}


def _annotated(config: Config, splits: Splits, taught: set[str]) -> list[Document]:
    """The documents whose sentences the other sources leave alone.

    Those are all that get scored, and the training documents of which they have nothing new to say.
    """
    scored = [*splits.dev, *splits.test]
    if config.data.folds:
        return [*splits.train, *scored]
    if not taught.issubset(labels_in(splits.train)):
        return scored
    coverages = set(map(coverage_of, splits.train))
    whole = {
        coverage
        for coverage in coverages
        if not coverage.partial and all(map(coverage.covers, taught))
    }
    return [document for document in splits.train if coverage_of(document) in whole] + scored
