"""The command `pretrain`: word vectors from plain text, and then an encoder."""

import functools
import logging
from dataclasses import replace

from etils import epath

from nner_jax.config import Config, LstmConfig
from nner_jax.config.loading import Command
from nner_jax.config.schema import AUTO, SPLITS
from nner_jax.core.errors import InputError
from nner_jax.devices import hosts
from nner_jax.nn.pretrained.counting import learn_vectors
from nner_jax.nn.pretrained.vector_files import to_word2vec
from nner_jax.sources.copies import PLAIN_RULES
from nner_jax.sources.plain_text import PlainText
from nner_jax.sources.privacy import is_public
from nner_jax.sources.splits import Splits, read_entries
from nner_jax.storage.workdir import SHARDS
from nner_jax.system.atomic import write_whole
from nner_jax.text.widespread import widespread_words
from nner_jax.training.experiment import Experiment
from nner_jax.training.loop import fit
from nner_jax.workflows.job import write_card
from nner_jax.workflows.opening import opened, run_in

log = logging.getLogger(__name__)

USUAL_WORDS = 40_000


def pretrain(config: Config, folder: epath.Path, command: Command = Command()) -> None:
    """The sentences of any annotated splits in `config` are only left out of the text."""
    run = run_in(folder, config, command)
    if run.config.init_from == AUTO:  # The text is to be the start.
        run = run._replace(config=replace(run.config, init_from=""))
    config = run.config
    _check(config)
    left_out = []
    for split in SPLITS:
        left_out += read_entries(getattr(config.data, split), f"data.{split}", config.data)
    with opened(run, folder, Splits([], [], left_out)) as (initial, sources):
        encoder = config.encoder
        if isinstance(encoder, LstmConfig) and not (initial or encoder.vectors):
            text = PlainText(config.data, folder / SHARDS)
            vectors = _counted_vectors(text, encoder, is_public(config))
            config = replace(config, encoder=replace(encoder, vectors=str(vectors)))
        experiment = Experiment(config, sources, initial, run.rules)
        fit(experiment, folder)
        hosts.on_primary(lambda: write_card(folder, experiment.form.labels.names, {}, config))


def _check(config: Config) -> None:
    learns_alone = isinstance(config.encoder, LstmConfig) and config.encoder.neighbour_weight > 0
    if not (config.teacher or config.data.names or learns_alone):
        raise InputError(
            "config: pretrain has nothing to learn from. It needs a teacher, or an LSTM with "
            "encoder.neighbour_weight above 0."
        )
    if config.keep_labels or config.data.folds:
        raise InputError("config: keep_labels and data.folds are for train, and not for pretrain.")


def _counted_vectors(text: PlainText, config: LstmConfig, is_public: bool) -> epath.Path:
    """The file of the text's word vectors, which is written once."""
    path = text.folder / "vectors.bin"

    def write_if_missing() -> None:
        if not path.exists():
            log.info("Learning word vectors")
            most = config.extra_words or USUAL_WORDS
            listable = None if is_public else widespread_words(text.as_given(), PLAIN_RULES)
            read = functools.partial(text.words, listable)
            words, vectors = learn_vectors(read, most, config.word_size, config.lowercase)
            write_whole(path, to_word2vec(words, vectors))

    hosts.on_primary(write_if_missing)
    return path
