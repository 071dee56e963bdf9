"""Makes a pipeline from the names of models."""

from collections.abc import Sequence

from etils import epath

from nner_jax.pipeline.running import Pipeline
from nner_jax.storage.locating import holds_model, locate
from nner_jax.system.paths import PathLike

NO_MODEL = "none"  # As `--model`, for a list of names alone.


def load_pipeline(folders: Sequence[epath.Path]) -> Pipeline:
    """Each model adds the labels that those before it lack. Without any, JAX is not imported."""
    if not folders:
        return Pipeline()
    from nner_jax.inference import load_predictors

    return Pipeline.of(predictor for folder in folders for predictor in load_predictors(folder))


def model_folders(names: Sequence[PathLike | None]) -> list[epath.Path]:
    """The folders that `--model` names."""
    is_word = not holds_model(NO_MODEL)  # A user's folder of that name comes first.
    return [locate(name) for name in names or [None] if not (is_word and name == NO_MODEL)]
