"""The model folder: model.json and model.safetensors. docs/formats.md describes them.

model.json is the same throughout a training run. All that changes, the threshold too, is in the
other file, so replacing that one file swaps a whole model for a whole model.
"""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from etils import epath
from flax.traverse_util import flatten_dict, unflatten_dict
from jax.sharding import Mesh

from nner_jax.config.validation import validate_section
from nner_jax.devices import cache_compilations, mesh_of, place_whole
from nner_jax.encoders import ENCODERS
from nner_jax.errors import InputError
from nner_jax.files import PathLike, as_path, write_whole
from nner_jax.heads import HEADS
from nner_jax.inference.model import Model
from nner_jax.inference.network import Network

FORMAT_VERSION = 1
DESCRIPTION = "model.json"
WEIGHTS = "model.safetensors"


def save_model(model: Model, folder: epath.Path, dtype: type = np.float32) -> None:
    """The model's variables must be readable on this host. Weights are stored as `dtype`."""
    encoder, head = model.network.encoder, model.network.head
    description = {
        "format_version": FORMAT_VERSION,
        "labels": list(model.labels),
        "overlap": model.overlap,
        "row_length": model.row_length,
        "head": dataclasses.asdict(head.config),
        "encoder": dataclasses.asdict(encoder.config),
        "lexicon": encoder.to_json(),
    }
    flat = flatten_dict(model.variables, sep="/")
    tensors = _with_floats_as(dtype, flat)
    sealed = {
        "threshold": model.threshold,
        "sha256": _digest(description, model.threshold, tensors),
    }
    write_whole(folder / DESCRIPTION, json.dumps(description, indent=1).encode())
    write_whole(folder / WEIGHTS, safetensors.numpy.save(tensors, {"nner_jax": json.dumps(sealed)}))


def load_model(path: PathLike, mesh: Mesh | None = None) -> Model:
    """The model in a folder, or in a workdir's `model`; by default on all local devices."""
    folder = as_path(path)
    if not folder.is_dir():
        raise InputError(f"{path}: no such model folder. Training leaves one in WORKDIR/model.")
    if (folder / "model" / DESCRIPTION).exists():
        folder /= "model"
    description, threshold, tensors = _read(folder)
    encoder = validate_section("encoder", description["encoder"])
    head = validate_section("head", description["head"])
    cache_compilations()
    mesh = mesh or mesh_of(jax.local_devices())
    return Model(
        network=Network(
            ENCODERS[encoder.kind].from_json(encoder, description["lexicon"]),
            HEADS[head.kind](head, len(description["labels"])),
        ),
        variables=place_whole(unflatten_dict(_with_floats_as(np.float32, tensors), sep="/"), mesh),
        labels=tuple(description["labels"]),
        overlap=description["overlap"],
        threshold=threshold,
        row_length=description["row_length"],
        mesh=mesh,
    )


def _with_floats_as(dtype: type, tensors: Mapping[str, Any]) -> dict[str, np.ndarray]:
    return {
        name: np.ascontiguousarray(tensor, dtype if tensor.dtype.kind == "f" else None)
        for name, tensor in tensors.items()
    }


def _read(folder: epath.Path) -> tuple[dict[str, Any], float, dict[str, np.ndarray]]:
    for name in (DESCRIPTION, WEIGHTS):
        if not (folder / name).exists():
            raise InputError(f"{folder}: not a whole model, since it has no {name}.")
    remedy = "Copy the model again, or retrain it."
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        version = description["format_version"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{folder / DESCRIPTION}: damaged ({error!r}). {remedy}") from error
    if version != FORMAT_VERSION:
        raise InputError(
            f"{folder / DESCRIPTION}: format_version is {version!r}, and this nner-jax reads "
            f"{FORMAT_VERSION}. Upgrade nner-jax."
        )
    try:
        content = (folder / WEIGHTS).read_bytes()
        tensors = safetensors.numpy.load(content)
        # The library gives metadata only for local files; it is in the JSON after the length.
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        sealed = json.loads(header["__metadata__"]["nner_jax"])
        threshold, digest = sealed["threshold"], sealed["sha256"]
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / WEIGHTS}: damaged ({error}). {remedy}") from error
    if digest != _digest(description, threshold, tensors):
        raise InputError(
            f"{folder}: damaged or edited, since {DESCRIPTION} and {WEIGHTS} do not match their "
            f"checksum. {remedy}"
        )
    return description, threshold, tensors


def _digest(
    description: Mapping[str, Any], threshold: float, tensors: Mapping[str, np.ndarray]
) -> str:
    digest = hashlib.sha256(json.dumps([description, threshold], sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()
