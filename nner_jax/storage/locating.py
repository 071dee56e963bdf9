"""Finds the folder that a model's name stands for: a path, a bundled model, or one on the hub."""

import logging
import os
import re
from itertools import count
from pathlib import Path

from etils import epath

from nner_jax.core.errors import InputError
from nner_jax.storage.model_folder import DESCRIPTION, WEIGHTS, kept_folder
from nner_jax.system.hub import Repository
from nner_jax.system.paths import PathLike, as_path

log = logging.getLogger(__name__)

BUNDLED_MODELS = Path(__file__).parents[1] / "models"
# The first is the default.
BUNDLED = {
    "genia": "molecular biology",
    "english": "people, places, dates and the like",
    "biomedical": "genes, diseases, chemicals, species, cells and anatomy",
}
_HUB_NAME = re.compile(r"(?P<owner>\w[\w.-]*)/\w[\w.-]*(@\S+)?")
_DATA_FILE = re.compile(r"(?i)\.(jsonl?|[ct]sv|txt|gz|zip|xml|conll\w*|iob2?|spacy|parquet|xlsx)$")


def locate(name: PathLike | None, key: str = "") -> epath.Path:
    """The folder of a model. A workdir stands for its model. `key` is for messages."""
    if name is None:
        default, *others = BUNDLED
        offers = "; ".join(f"--model={other} for {BUNDLED[other]}" for other in others)
        log.info("Using the model %s, for %s. There is also %s.", default, BUNDLED[default], offers)
        return as_path(BUNDLED_MODELS / default)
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
        f"{place}: no such model folder. Name one that training left in WORKDIR/model, a bundled "
        f"model ({', '.join(BUNDLED)}) or OWNER/NAME on the hub.{hint}"
    )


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
    found = _HUB_NAME.fullmatch(name) if isinstance(name, str) else None
    if not found:
        return False
    is_local = found["owner"] == "runs" or os.path.exists(found["owner"])
    return not (is_local or _DATA_FILE.search(found[0]))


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
