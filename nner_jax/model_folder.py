"""The model folder: model.json and model.safetensors. docs/formats.md describes them.

model.json is the same throughout a training run. All that changes, the threshold too, is in the
other file, so replacing that one file swaps a whole model for a whole model.
"""

import hashlib
import json
import logging
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from etils import epath

from nner_jax.config.versions import FORMAT_VERSION, check_version, completed
from nner_jax.errors import InputError
from nner_jax.files import PathLike, as_path, write_whole
from nner_jax.hub import Repository

log = logging.getLogger(__name__)

BUNDLED_MODELS = Path(__file__).with_name("models")
# The first is the default.
BUNDLED = {
    "genia": "molecular biology",
    "english": "people, places, dates and the like",
    "biomedical": "genes, diseases, chemicals, species, cells and anatomy",
}
CARD = "README.md"
DESCRIPTION = "model.json"
WEIGHTS = "model.safetensors"
SCALES = ":scales"  # Ends the name of the factors of the rows of an 8-bit table.
_HUB_NAME = re.compile(r"(\w[\w.-]*)/\w[\w.-]*(@\S+)?")
_DATA_FILE = re.compile(r"(?i)\.(jsonl?|[ct]sv|txt|gz|zip|xml|conll\w*|iob2?|spacy|parquet|xlsx)$")
_REMEDY = "Copy the model again, or retrain it."


class Saved(NamedTuple):
    description: dict[str, Any]
    threshold: float
    tensors: dict[str, np.ndarray]  # By "collection/path".


def locate(path: PathLike | None, key: str = "") -> epath.Path:
    """A folder, a workdir's `model`, a bundled model or one on the hub. `key` is for messages."""
    if path is None:
        default, *others = BUNDLED
        offers = "; ".join(f"--model={name} for {BUNDLED[name]}" for name in others)
        log.info("Using the model %s, for %s. There is also %s.", default, BUNDLED[default], offers)
        return as_path(BUNDLED_MODELS / default)
    folder = as_path(path)
    if holds_model(path):
        return folder / "model" if (folder / "model" / DESCRIPTION).exists() else folder
    if path in BUNDLED:
        return as_path(BUNDLED_MODELS / path)
    if is_hub_name(path):
        return _fetch(str(path))
    if folder.is_dir() and not key:
        return folder  # Reading it says what it lacks.
    raise InputError(
        f"{path}{f' ({key})' * bool(key)}: no such model folder. Name one that training left in "
        f"WORKDIR/model, a bundled model ({', '.join(BUNDLED)}) or OWNER/NAME on the hub."
        + " A transformer goes in encoder.model."
        * (key == "init_from")
    )


def is_hub_name(name: PathLike) -> bool:
    """A mistyped path is none, if its folder is there or it ends as a file of data does."""
    found = _HUB_NAME.fullmatch(name) if isinstance(name, str) else None
    is_local = found and (found[1] == "runs" or os.path.exists(found[1]))
    return bool(found and not (is_local or _DATA_FILE.search(found[0])))


def _fetch(name: str) -> epath.Path:
    repository = Repository(name)
    if not ((description := repository.find(DESCRIPTION)) and repository.find(WEIGHTS)):
        raise repository.lacks(
            f"no {DESCRIPTION} and {WEIGHTS}, so it is no nner-jax model. A transformer goes in "
            "encoder.model"
        )
    number = 1
    while all(repository.find(f"kept-{number}/{file}") for file in (DESCRIPTION, WEIGHTS)):
        number += 1
    return as_path(description.parent)


def names_model(name: PathLike) -> bool:
    """On this machine."""
    return (name in BUNDLED and not as_path(name).is_file()) or holds_model(name)


def holds_model(path: PathLike) -> bool:
    return any((as_path(path) / name).exists() for name in (DESCRIPTION, f"model/{DESCRIPTION}"))


def write(folder: epath.Path, saved: Saved, indent: int | None = 1) -> None:
    description = {"format_version": FORMAT_VERSION} | saved.description
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in saved.tensors.items()}
    digest = _digest(Saved(description, saved.threshold, tensors))
    sealed = json.dumps({"threshold": saved.threshold, "sha256": digest})
    write_whole(folder / DESCRIPTION, json.dumps(description, indent=indent).encode())
    write_whole(folder / WEIGHTS, safetensors.numpy.save(tensors, {"nner_jax": sealed}))


def read(folder: epath.Path) -> Saved:
    """The checked content, in 32 bits and in the terms of the current version."""
    for name in (DESCRIPTION, WEIGHTS):
        if not (folder / name).exists():
            raise InputError(f"{folder}: not a whole model, since it has no {name}.")
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        stated = description["format_version"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{folder / DESCRIPTION}: damaged ({error!r}). {_REMEDY}") from error
    version = check_version(stated, folder / DESCRIPTION)
    try:
        content = (folder / WEIGHTS).read_bytes()
        tensors = safetensors.numpy.load(content)
        # The library gives metadata only for local files; it is in the JSON after the length.
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        sealed = json.loads(header["__metadata__"]["nner_jax"])
        threshold, digest = sealed["threshold"], sealed["sha256"]
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / WEIGHTS}: damaged ({error}). {_REMEDY}") from error
    if digest != _digest(Saved(description, threshold, tensors)):
        raise InputError(
            f"{folder}: damaged or edited, since {DESCRIPTION} and {WEIGHTS} do not match their "
            f"checksum. {_REMEDY}"
        )
    # What earlier versions lacked.
    lacked = {"abbreviations": False, "combinations": [], "kept": 0, "packages": {}, "text": {}}
    description = lacked | description
    for name in [name for name in tensors if name + SCALES in tensors]:
        tensors[name] = tensors[name] * tensors.pop(name + SCALES).astype(np.float32)
    tensors |= {name: x.astype(np.float32) for name, x in tensors.items() if x.dtype == np.float16}
    return Saved(completed(description, version), threshold, tensors)


def read_all(folder: epath.Path) -> list[Saved]:
    """A model's own network, and those that it keeps."""
    own = read(folder)
    return [own, *(read(folder / f"kept-{n + 1}") for n in range(own.description["kept"]))]


def fingerprint(folder: epath.Path) -> str:
    """Of the whole model, since the weights' file holds a checksum of the other one."""
    return hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()[:16]


def _digest(saved: Saved) -> str:
    digest = hashlib.sha256(json.dumps(saved[:2], sort_keys=True).encode())
    for name, tensor in sorted(saved.tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()
