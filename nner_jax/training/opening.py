"""What `train` and `pretrain` do first: check their inputs, and make the workdir theirs."""

import contextlib
import logging
from collections.abc import Iterator, Sequence

from etils import epath

from nner_jax.batching import Labels
from nner_jax.config import Config
from nner_jax.config.entries import source_names
from nner_jax.config.versions import RULES
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.marking import marking_of
from nner_jax.nesting import overlap_in
from nner_jax.pretrained.vectors import fingerprint_vectors
from nner_jax.training import hosts, workdir
from nner_jax.training.annotations import Predictions
from nner_jax.training.lessons import Lessons
from nner_jax.training.listed import Listed
from nner_jax.training.origin import Origin
from nner_jax.training.plain_text import PlainText
from nner_jax.training.sources import Source
from nner_jax.training.splits import Splits, fingerprint
from nner_jax.training.teachers import Teachers, read_predictions, teaching_models, without_copies

log = logging.getLogger(__name__)


@contextlib.contextmanager
def opened(
    run: workdir.Record, folder: epath.Path, splits: Splits
) -> Iterator[tuple[Origin | None, list[Source]]]:
    """The model to start from, and every source but the annotations."""
    config, contents = run.config, splits.fingerprints(RULES[run.version])
    origin = Origin(config, run.command.given) if config.init_from else None
    if origin:
        contents["init_from"] = origin.fingerprint
    elif vectors := fingerprint_vectors(getattr(config.encoder, "vectors", "")):
        contents["vectors"] = vectors
    text = PlainText(config.data, folder / workdir.SHARDS)
    lessons = _lessons(config, text, splits.train)
    contents |= {each.kind: each.fingerprint for each in lessons if each.kind}
    if predicted := read_predictions(config):
        contents["teacher"] = contents.get("teacher", "") + fingerprint(predicted, with_scores=True)
    if lessons:
        contents["unlabelled"] = text.fingerprint()
    run = run._replace(corpus=contents)
    if not hosts.all_agree(workdir.fingerprint(run)):
        raise InputError(
            "the hosts differ in config or corpus. Give each the same command and data."
        )
    taught = {x for each in lessons for x in each.labels.names} | {*Labels.of(predicted).names}
    # With folds, the training documents are scored too.
    known = splits.train if config.data.folds else _settled(splits.train, taught)
    annotated = [*known, *splits.dev, *splits.test]
    sources: list[Source] = [*_predictions(config, predicted, annotated), *lessons]
    with contextlib.ExitStack() as stack:
        hosts.on_primary(lambda: workdir.lock(folder, until=stack))
        hosts.on_primary(lambda: workdir.claim(folder, run))
        if lessons:
            hosts.on_primary(lambda: text.store(annotated))
        for each in lessons:
            each.prepare()
        yield origin, sources


def _lessons(config: Config, text: PlainText, train: Sequence[Document]) -> list[Lessons]:
    lessons: list[Lessons] = []
    if models := teaching_models(config):
        lessons.append(teachers := Teachers(models, text))
        if not config.data.unlabelled:
            raise InputError("config: teacher needs data.unlabelled, the plain text to teach on.")
        if train and not any(marking_of(document).labels for document in train):
            teachers.follow(Labels.of(train).names)
    if config.data.names:
        overlap = overlap_in(train) if config.overlap == "auto" else config.overlap
        lessons.append(Listed(config, text, overlap))
    return lessons or [Lessons(text)] * bool(config.data.unlabelled)


def _settled(train: Sequence[Document], taught: set[str]) -> list[Document]:
    """The documents of which the other sources have nothing new to say."""
    if not taught.issubset(Labels.of(train).names):
        return []
    markings = set(map(marking_of, train))
    whole = {x for x in markings if not x.partial and all(map(x.covers, taught))}
    return [document for document in train if marking_of(document) in whole]


def _predictions(
    config: Config, predicted: Sequence[Document], annotated: Sequence[Document]
) -> list[Source]:
    if not predicted:
        return []
    name = f"{', '.join(source_names(config.teacher))} (teacher)"
    kept = without_copies(predicted, annotated)
    before, after = (sum(len(each.entities) for each in own) for own in (predicted, kept))
    if not after:
        raise InputError(f"{name}: it has no entities beyond the text of the annotated data.")
    log.info("%s: %d entities, without %d in annotated sentences", name, after, before - after)
    return [Predictions(kept, name)]
