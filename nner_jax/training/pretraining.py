"""One `pretrain` command: word vectors from plain text, and then an encoder."""

import dataclasses
import functools
import logging
from collections.abc import Callable

from etils import epath

from nner_jax.config import Config, LstmConfig
from nner_jax.config.schema import SPLITS
from nner_jax.config.versions import RULES, Command
from nner_jax.errors import InputError
from nner_jax.files import write_whole
from nner_jax.pretrained.counting import learn_vectors
from nner_jax.pretrained.vector_files import to_word2vec
from nner_jax.training import hosts, workdir
from nner_jax.training.experiment import Experiment
from nner_jax.training.loop import fit
from nner_jax.training.opening import opened
from nner_jax.training.plain_text import PlainText
from nner_jax.training.splits import Splits, read_entries

log = logging.getLogger(__name__)

USUAL_WORDS = 40_000


def pretrain(config: Config, folder: epath.Path, command: Command = Command()) -> None:
    """The sentences of any annotated splits in `config` are only left out of the text."""
    run = workdir.resumed(folder, config, command)
    config, data, rules = run.config, run.config.data, RULES[run.version]
    learns_alone = isinstance(config.encoder, LstmConfig) and config.encoder.neighbour_weight > 0
    if not (config.teacher or config.data.names or learns_alone):
        raise InputError(
            "config: pretrain has nothing to learn from. It needs a teacher, or an LSTM with "
            "encoder.neighbour_weight above 0."
        )
    if config.keep_labels or data.folds:
        raise InputError("config: keep_labels and data.folds are for train, and not for pretrain.")
    left_out = [x for key in SPLITS for x in read_entries(getattr(data, key), f"data.{key}", data)]
    with opened(run, folder, Splits([], [], left_out)) as (origin, sources):
        build = functools.partial(Experiment, sources=sources, origin=origin, rules=rules)
        if isinstance(config.encoder, LstmConfig) and not (origin or config.encoder.vectors):
            text = PlainText(data, folder / workdir.SHARDS)
            fit(_with_counted_vectors(config, config.encoder, text, build), folder)
        else:
            fit(build(config), folder)


def _with_counted_vectors(
    config: Config, settings: LstmConfig, text: PlainText, build: Callable[[Config], Experiment]
) -> Experiment:
    path = text.folder / "vectors.bin"
    hosts.on_primary(lambda: _write_vectors(text, settings, path))
    from_file = dataclasses.replace(settings, vectors=str(path))
    experiment = build(dataclasses.replace(config, encoder=from_file))
    # The model does not depend on where its workdir lay.
    network = experiment.network
    experiment.network = network.clone(encoder=network.encoder.clone(config=settings))
    return experiment


def _write_vectors(text: PlainText, config: LstmConfig, path: epath.Path) -> None:
    if not path.exists():
        log.info("Learning word vectors")
        most = config.extra_words or USUAL_WORDS
        words, vectors = learn_vectors(text.words, most, config.word_size, config.lowercase)
        write_whole(path, to_word2vec(words, vectors))
