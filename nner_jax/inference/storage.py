"""Turns a predictor into the content of a model folder, and back."""

import dataclasses

import jax
import numpy as np
from etils import epath
from flax.traverse_util import flatten_dict, unflatten_dict
from jax.sharding import Mesh

from nner_jax import model_folder
from nner_jax.config.validation import validate_section
from nner_jax.devices import cache_compilations, mesh_of, place_whole
from nner_jax.encoders import ENCODERS
from nner_jax.files import PathLike
from nner_jax.heads import HEADS
from nner_jax.inference.predictor import Predictor
from nner_jax.network import Network


def save_predictor(predictor: Predictor, folder: epath.Path, dtype: type = np.float32) -> None:
    """Its variables must be readable on this host. Weights are stored as `dtype`."""
    encoder, head = predictor.network.encoder, predictor.network.head
    description = {
        "labels": list(predictor.labels),
        "overlap": predictor.overlap,
        "row_length": predictor.row_length,
        "head": dataclasses.asdict(head.config),
        "encoder": dataclasses.asdict(encoder.config),
        "lexicon": encoder.to_json(),
    }
    tensors = flatten_dict(predictor.variables, sep="/")
    model_folder.write(folder, model_folder.Saved(description, predictor.threshold, tensors), dtype)


def load_predictor(path: PathLike, mesh: Mesh | None = None) -> Predictor:
    """By default on all local devices."""
    description, threshold, tensors = model_folder.read(model_folder.locate(path))
    encoder = validate_section("encoder", description["encoder"])
    head = validate_section("head", description["head"])
    cache_compilations()
    mesh = mesh or mesh_of(jax.local_devices())
    return Predictor(
        network=Network(
            ENCODERS[encoder.kind].from_json(encoder, description["lexicon"]),
            HEADS[head.kind](head, len(description["labels"])),
        ),
        variables=place_whole(unflatten_dict(tensors, sep="/"), mesh),
        labels=tuple(description["labels"]),
        overlap=description["overlap"],
        threshold=threshold,
        row_length=description["row_length"],
        mesh=mesh,
    )
