"""Reads and writes the two files of a model: model.json and model.safetensors.

model.json is the same throughout a training run. All that changes, the threshold too, is in the
other file, so replacing that one file swaps a whole model for a whole model.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from etils import epath

from nner_jax.core.errors import InputError
from nner_jax.storage.migrations import FORMAT_VERSION, check_version, current_description
from nner_jax.system.atomic import new_folder, write_whole
from nner_jax.system.paths import children

CARD = "README.md"
DESCRIPTION = "model.json"
WEIGHTS = "model.safetensors"
SCALES = ":scales"  # Ends the name of the factors of the rows of an 8-bit table.
_REMEDY = "Copy the model again, or retrain it."

Tensors = dict[str, np.ndarray]  # By "collection/path".


class Saved(NamedTuple):
    """One network, as its two files hold it."""

    description: dict[str, Any]
    threshold: float
    tensors: Tensors


def kept_folder(number: int) -> str:
    """Where a model holds an older network that it keeps for its labels; counted from 1."""
    return f"kept-{number}"


def write(folder: epath.Path, saved: Saved, indent: int | None = 1) -> None:
    description = saved.description | {"format_version": FORMAT_VERSION}
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in saved.tensors.items()}
    digest = _digest(Saved(description, saved.threshold, tensors))
    seal = json.dumps({"threshold": saved.threshold, "sha256": digest})
    write_whole(folder / DESCRIPTION, json.dumps(description, indent=indent).encode())
    write_whole(folder / WEIGHTS, safetensors.numpy.save(tensors, {"nner_jax": seal}))


def read(folder: epath.Path) -> Saved:
    """The checked content, in 32 bits and in the terms of the current version."""
    for name in (DESCRIPTION, WEIGHTS):
        if not (folder / name).exists():
            raise InputError(f"{folder}: not a whole model, since it has no {name}.")
    description, version = _read_description(folder / DESCRIPTION)
    tensors, threshold, digest = _read_weights(folder / WEIGHTS)
    if digest != _digest(Saved(description, threshold, tensors)):
        raise InputError(
            f"{folder}: damaged or edited, since {DESCRIPTION} and {WEIGHTS} do not match their "
            f"checksum. {_REMEDY}"
        )
    return Saved(current_description(description, version), threshold, _in_32_bits(tensors))


def read_all(folder: epath.Path) -> list[Saved]:
    """A model's own network, and then those that it keeps."""
    newest = read(folder)
    numbers = range(1, newest.description["kept"] + 1)
    return [newest, *(read(folder / kept_folder(number)) for number in numbers)]


def copy(folder: epath.Path, target: epath.Path) -> None:
    """Copies a model's files, and nothing else that lies beside them, to a new folder."""
    kept = [path.name for path in children(folder) if re.fullmatch(r"kept-\d+", path.name)]
    with new_folder(target) as scratch:
        for part in ("", *kept):
            (scratch / part).mkdir(exist_ok=True)
            for name in (DESCRIPTION, WEIGHTS):
                (scratch / part / name).write_bytes((folder / part / name).read_bytes())


def fingerprint(folder: epath.Path) -> str:
    """Tells models apart. The weights' file holds a checksum of the other one, so it suffices."""
    return hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()[:16]


def _read_description(path: epath.Path) -> tuple[dict[str, Any], int]:
    try:
        description = json.loads(path.read_bytes())
        stated = description["format_version"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: damaged ({error!r}). {_REMEDY}") from error
    return description, check_version(stated, path)


def _read_weights(path: epath.Path) -> tuple[Tensors, float, str]:
    """The tensors, the threshold and the checksum."""
    try:
        content = path.read_bytes()
        tensors = safetensors.numpy.load(content)
        # The library gives metadata only for local files; it is in the JSON after the length.
        header_length = int.from_bytes(content[:8], "little")
        header = json.loads(content[8 : 8 + header_length])
        seal = json.loads(header["__metadata__"]["nner_jax"])
        return tensors, seal["threshold"], seal["sha256"]
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: damaged ({error}). {_REMEDY}") from error


def _in_32_bits(tensors: Tensors) -> Tensors:
    """The bundled models are stored in 16 bits, and their large tables in 8."""
    widened = {}
    for name, tensor in tensors.items():
        if name + SCALES in tensors:
            widened[name] = tensor * tensors[name + SCALES].astype(np.float32)
        elif not name.endswith(SCALES):
            widened[name] = tensor.astype(np.float32) if tensor.dtype == np.float16 else tensor
    return widened


def _digest(saved: Saved) -> str:
    stated = json.dumps([saved.description, saved.threshold], sort_keys=True)
    digest = hashlib.sha256(stated.encode())
    for name, tensor in sorted(saved.tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()


def read_card(folders: Sequence[epath.Path]) -> bytes:
    """The cards of some models, as one."""
    paths = [folder / CARD for folder in folders]
    return b"\n".join(path.read_bytes() for path in paths if path.exists())


def read_description(folder: epath.Path) -> dict[str, Any]:
    """Without the weights, and so unchecked."""
    return current_description(*_read_description(folder / DESCRIPTION))
