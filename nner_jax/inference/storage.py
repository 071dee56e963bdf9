"""Turns predictors into the content of a model folder, and back."""

import dataclasses
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import jax
import numpy as np
from etils import epath
from flax.traverse_util import flatten_dict, unflatten_dict
from jax.sharding import Mesh

from nner_jax import model_folder
from nner_jax.batching import Labels
from nner_jax.config import entry_points
from nner_jax.config.schema import SECTIONS
from nner_jax.config.validation import validate_section
from nner_jax.devices import mesh_of, place_whole
from nner_jax.encoders import encoder_class
from nner_jax.errors import InputError, brief
from nner_jax.files import PathLike
from nner_jax.heads import Head, head_class
from nner_jax.heads.base import NoHead
from nner_jax.inference.predictor import Predictor
from nner_jax.model_folder import Saved
from nner_jax.network import Network
from nner_jax.text import TextRules

_PLAIN = ("overlap", "abbreviations", "row_length")
NO_HASHES: dict[str, Any] = {"seen": np.zeros(0, np.uint32)}
NO_HASHES |= dict.fromkeys(["sentences", "held_out"], np.zeros(0, np.uint64))


def save_predictors(predictors: Sequence[Predictor], folder: epath.Path) -> None:
    """Their variables must be readable on this host."""
    own, *kept = predictors
    for number, predictor in enumerate(kept, start=1):
        model_folder.write(folder / f"kept-{number}", _content(predictor, 0))
    model_folder.write(folder, _content(own, len(kept)))


def load_predictors(path: PathLike | None, mesh: Mesh | None = None) -> list[Predictor]:
    """A model's own predictor, and those that it keeps; by default on all local devices."""
    folder = model_folder.locate(path)
    saved = model_folder.read_all(folder)
    mesh = mesh or mesh_of(jax.local_devices())
    return [_predictor(each, folder, mesh) for each in saved]


def pack_predictors(predictors: Sequence[Predictor]) -> list[Saved]:
    """Plain data for a pickle, which knows no device."""
    saved = (_content(predictor, 0) for predictor in predictors)
    return [each._replace(tensors=jax.device_get(each.tensors)) for each in saved]


def unpack_predictors(packed: Sequence[Saved]) -> list[Predictor]:
    return [_predictor(saved, "a pickled model", mesh_of(jax.local_devices())) for saved in packed]


def _content(predictor: Predictor, kept: int) -> Saved:
    parts = {"head": predictor.network.head, "encoder": predictor.network.encoder}
    description = {
        "labels": predictor.labels.names,
        "combinations": predictor.labels.combinations,
        "kept": kept,
        **{key: getattr(predictor, key) for key in _PLAIN},
        "text": dataclasses.asdict(predictor.text),
        "packages": {
            section: entry_points.package_of(section, part.config.kind)
            for section, part in parts.items()
            if part.config.kind not in (*SECTIONS[section], NoHead.Settings.kind)
        },
        **{name: _without_folders(dataclasses.asdict(x.config)) for name, x in parts.items()},
        "lexicon": predictor.network.encoder.to_json(),
    }
    hashes = {name: getattr(predictor, name) for name in NO_HASHES}
    tensors = flatten_dict(predictor.variables, sep="/") | hashes
    return Saved(description, predictor.threshold, tensors)


def _without_folders(settings: dict[str, Any]) -> dict[str, Any]:
    """Models get shared, so they give only the name of a file that their encoder began from."""
    key = {"lstm": "vectors", "transformer": "model"}.get(settings["kind"], "")
    path = PurePath(settings.get(key, ""))
    return settings | {key: path.name} if path.is_absolute() else settings


def _predictor(saved: Saved, place: object, mesh: Mesh) -> Predictor:
    description, threshold, tensors = saved
    for section, package in description["packages"].items():
        kind = description[section]["kind"]
        if kind not in entry_points.installed(section):
            raise InputError(
                f"{place}: its {section}, {brief(kind)}, is from the package {brief(package)}, "
                "which is not installed. Install it if you trust it."
            )
    encoder = validate_section("encoder", description["encoder"])
    labels = Labels(tuple(description["labels"]), tuple(map(tuple, description["combinations"])))
    head: Head = NoHead()
    if labels.names:
        settings = validate_section("head", description["head"])
        head = head_class(settings)(settings, len(labels.classes))
    variables = unflatten_dict(tensors, sep="/")
    hashes = {name: variables.pop(name, nothing) for name, nothing in NO_HASHES.items()}
    lexicon, text = description["lexicon"], description["text"]
    return Predictor(
        network=Network(encoder_class(encoder.kind).from_json(encoder, lexicon), head),
        variables=place_whole(variables, mesh),
        labels=labels,
        threshold=threshold,
        mesh=mesh,
        text=TextRules(**text | {"scripts": tuple(text.get("scripts", ()))}),
        **hashes,
        **{key: description[key] for key in _PLAIN},
    )
