"""The model folder: model.json and model.safetensors. docs/formats.md describes them.

model.json is the same throughout a training run. All that changes, the threshold too, is in the
other file, so replacing that one file swaps a whole model for a whole model.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from etils import epath

from nner_jax.config.versions import FORMAT_VERSION, check_version, completed
from nner_jax.errors import InputError
from nner_jax.files import PathLike, as_path, write_whole

BUNDLED_MODEL = Path(__file__).with_name("genia_model")
BUNDLED_NAME = "genia"
DESCRIPTION = "model.json"
WEIGHTS = "model.safetensors"
_REMEDY = "Copy the model again, or retrain it."


class Saved(NamedTuple):
    description: dict[str, Any]
    threshold: float
    tensors: dict[str, np.ndarray]  # By "collection/path".


def locate(path: PathLike) -> epath.Path:
    """The folder itself, a workdir's `model`, or the bundled one."""
    folder = as_path(BUNDLED_MODEL if path == BUNDLED_NAME and not holds_model(path) else path)
    if not folder.is_dir():
        raise InputError(f"{path}: no such model folder. Training leaves one in WORKDIR/model.")
    return folder / "model" if (folder / "model" / DESCRIPTION).exists() else folder


def locate_start(name: str, key: str) -> epath.Path:
    """The model that a config's `key` names, where "genia" is the bundled one."""
    if name == BUNDLED_NAME and not holds_model(name):
        return as_path(BUNDLED_MODEL)
    if not holds_model(name):
        raise InputError(
            f"{name} ({key}): no nner-jax model is there. Name a folder that training left, or "
            f"{BUNDLED_NAME} for the bundled model. A hub model goes in encoder.model."
        )
    return locate(name)


def names_model(name: PathLike) -> bool:
    return name == BUNDLED_NAME or holds_model(name)


def holds_model(path: PathLike) -> bool:
    return any((as_path(path) / name).exists() for name in (DESCRIPTION, f"model/{DESCRIPTION}"))


def write(folder: epath.Path, saved: Saved, dtype: type = np.float32) -> None:
    """Weights are stored as `dtype`."""
    description = {"format_version": FORMAT_VERSION} | saved.description
    tensors = _with_floats_as(dtype, saved.tensors)
    digest = _digest(Saved(description, saved.threshold, tensors))
    sealed = json.dumps({"threshold": saved.threshold, "sha256": digest})
    write_whole(folder / DESCRIPTION, json.dumps(description, indent=1).encode())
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
    description = {"abbreviations": False} | description
    description = {"combinations": [], "kept": 0, "packages": {}, "text": {}} | description
    return Saved(completed(description, version), threshold, _with_floats_as(np.float32, tensors))


def fingerprint(folder: epath.Path) -> str:
    """Of the whole model, since the weights' file holds a checksum of the other one."""
    return hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()[:16]


def _with_floats_as(dtype: type, tensors: Mapping[str, Any]) -> dict[str, np.ndarray]:
    return {
        name: np.ascontiguousarray(tensor, dtype if tensor.dtype.kind == "f" else None)
        for name, tensor in tensors.items()
    }


def _digest(saved: Saved) -> str:
    digest = hashlib.sha256(json.dumps(saved[:2], sort_keys=True).encode())
    for name, tensor in sorted(saved.tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()
