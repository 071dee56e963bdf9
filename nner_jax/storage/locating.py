"""Finds the folder that a model's name stands for: a path, a bundled model, or one on the hub."""

import re
from itertools import count
from pathlib import Path

from etils import epath

from nner_jax.core.errors import InputError
from nner_jax.storage.model_folder import DESCRIPTION, WEIGHTS, kept_folder
from nner_jax.system.hub import Repository, is_in_local_folder
from nner_jax.system.paths import PathLike, as_path, near_path

BUNDLED_MODELS = Path(__file__).parents[1] / "models"
BUNDLED = {
    "english": "people, places, dates and the like",
    "biomedical": "genes, diseases, chemicals, species, cells and anatomy",
    "genia": "molecular biology",
    "any": "whatever labels you name",
}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@\S+)?")
_DATA_FILE = re.compile(r"(?i)\.(jsonl?|[ct]sv|txt|gz|zip|xml|conll\w*|iob2?|spacy|parquet|xlsx)$")


def locate(name: PathLike, key: str = "") -> epath.Path:
    """The folder of a model. A workdir stands for its model. `key` is for messages."""
    folder = as_path(name)
    if holds_model(name):
        return folder / "model" if (folder / "model" / DESCRIPTION).exists() else folder
    if name in BUNDLED:
        return as_path(BUNDLED_MODELS / name)
    if is_hub_name(name):
        return _fetch(str(name))
    if folder.is_dir() and not key:
        return folder  # Reading it says what it lacks.
    place = f"{name} ({key})" if key else name
    hint = " A transformer goes in encoder.model." if key == "init_from" else ""
    raise InputError(
        f"{place}: no such model folder.{near_path(name)} Name one that training left in "
        f"WORKDIR/model, a bundled model ({', '.join(BUNDLED)}) or OWNER/NAME on the hub.{hint}"
    )


def no_model_named(how: str) -> InputError:
    """`how` shows the way to name one, with {} for the name."""
    offers = "; ".join(f"{how.format(name)} for {field}" for name, field in BUNDLED.items())
    return InputError(f"name a model: {offers}; or the folder of one that you have trained.")


def names_model(name: PathLike) -> bool:
    """Whether it stands for a model on this machine."""
    return is_bundled(name) or holds_model(name)


def is_bundled(name: PathLike) -> bool:
    """A user's own file or model of the same name comes first."""
    return name in BUNDLED and not (as_path(name).is_file() or holds_model(name))


def holds_model(path: PathLike) -> bool:
    """Whether it is a model's folder, or a workdir with one."""
    folder = as_path(path)
    return (folder / DESCRIPTION).exists() or (folder / "model" / DESCRIPTION).exists()


def is_hub_name(name: PathLike) -> bool:
    """A mistyped path is none, if its folder is there or it ends as a file of data does."""
    if not (isinstance(name, str) and _HUB_NAME.fullmatch(name)):
        return False
    return not (is_in_local_folder(name) or _DATA_FILE.search(name))


def _fetch(name: str) -> epath.Path:
    repository = Repository(name)
    description = repository.find(DESCRIPTION)
    if not (description and repository.find(WEIGHTS)):
        raise repository.lacks(
            f"no {DESCRIPTION} and {WEIGHTS}, so it is no nner-jax model. A transformer goes in "
            "encoder.model"
        )
    for kept in map(kept_folder, count(1)):
        if not all(repository.find(f"{kept}/{file}") for file in (DESCRIPTION, WEIGHTS)):
            break
    return as_path(description.parent)
