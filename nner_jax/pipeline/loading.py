"""Makes a pipeline from the names of models."""

from collections.abc import Sequence

from etils import epath

from nner_jax.core.errors import InputError
from nner_jax.pipeline.running import Pipeline
from nner_jax.storage.locating import holds_model, locate, no_model_named
from nner_jax.system.paths import PathLike

NO_MODEL = "none"  # As `--model`, for a list of names alone.


def load_pipeline(folders: Sequence[epath.Path]) -> Pipeline:
    """Each model adds the labels that those before it lack. Without any, JAX is not imported."""
    if not folders:
        return Pipeline()
    from nner_jax.inference import load_predictors

    pipeline = Pipeline()
    for folder in folders:
        extended = Pipeline.of([*pipeline.predictors, *load_predictors(folder)])
        if (extended.labels, extended.takes_labels) == (pipeline.labels, pipeline.takes_labels):
            raise InputError(
                f"{folder}: the models before it have all its labels, so it would find nothing. "
                "Leave it out, or name it first."
            )
        pipeline = extended
    return pipeline


def model_folders(names: Sequence[PathLike]) -> list[epath.Path]:
    """The folders that `--model` names."""
    if not names:
        raise no_model_named("--model={}")
    is_word = not holds_model(NO_MODEL)  # A user's folder of that name comes first.
    return [locate(name) for name in names if not (is_word and name == NO_MODEL)]
