"""Which words of a run's text its model may list."""

from nner_jax.config.entries import source_names
from nner_jax.config.schema import Config
from nner_jax.corpora import is_corpus_name
from nner_jax.sources.teachers import teaching_models


def is_public(config: Config) -> bool:
    """Whether all the text is public, by the user's word or because it is of named corpora."""
    models = teaching_models(config)
    names = source_names(config.data.train) + source_names(config.data.unlabelled)
    names += [name for name in source_names(config.teacher) if name not in models]
    if config.data.folds:
        names += source_names(config.data.dev)
    return config.public_data or (all(map(is_corpus_name, names)) and not config.data.names)
