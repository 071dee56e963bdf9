"""Turns predictors into the content of a model folder, and back."""

import dataclasses
from collections.abc import Sequence
from pathlib import PurePath

import jax
import numpy as np
import safetensors.numpy
from etils import epath
from flax.traverse_util import flatten_dict, unflatten_dict
from jax.sharding import Mesh

from nner_jax.batching import Labels
from nner_jax.config import entry_points
from nner_jax.config.schema import SECTIONS
from nner_jax.config.settings import Settings
from nner_jax.config.validation import validate_section
from nner_jax.core.errors import InputError, brief
from nner_jax.devices.mesh import mesh_of, place_whole
from nner_jax.inference.predictor import Predictor
from nner_jax.nn.encoders import encoder_class
from nner_jax.nn.heads import head_class
from nner_jax.nn.heads.base import NoHead
from nner_jax.nn.name_encoder import NameEncoder
from nner_jax.nn.network import Network
from nner_jax.scoring.seen import Seen
from nner_jax.storage import model_folder
from nner_jax.storage.locating import is_hub_name
from nner_jax.storage.model_folder import Saved
from nner_jax.storage.workdir import HASHES, MODEL
from nner_jax.system.atomic import write_whole
from nner_jax.text import TextRules

_NAME_ENCODER = "name_encoder"
_ONE_LABEL = "one_label"  # A tensor, since dev decides this anew for each model of a run.
# The names of the tensors that hold hashes, and their fields in `Seen`.
_HASHES = {"seen": "names", "sentences": "sentences", "held_out": "held_out"}


def save_predictors(predictors: Sequence[Predictor], folder: epath.Path) -> None:
    """Writes a model: its own network, and then those that it keeps.

    Their variables must be readable on this host.
    """
    newest, *kept = predictors
    for number, predictor in enumerate(kept, start=1):
        model_folder.write(folder / model_folder.kept_folder(number), _content(predictor))
    model_folder.write(folder, _content(newest, len(kept)))


def load_predictors(folder: epath.Path, mesh: Mesh | None = None) -> list[Predictor]:
    """A model's own predictor, and those that it keeps; by default on all local devices."""
    predictors = unpack_predictors(model_folder.read_all(folder), folder, mesh)
    path = folder.parent / HASHES
    if folder.name != MODEL or not path.exists():
        return predictors
    try:
        hashes = unflatten_dict(safetensors.numpy.load(path.read_bytes()), sep="/")
    except safetensors.SafetensorError as error:
        raise InputError(
            f"{path}: damaged ({error}). Delete it; the model does without."
        ) from error
    return [
        dataclasses.replace(predictor, seen=Seen(**hashes.get(str(number), {})))
        for number, predictor in enumerate(predictors)
    ]


def pack_predictors(predictors: Sequence[Predictor]) -> list[Saved]:
    """Plain data for a pickle, which knows no device."""
    contents = map(_content, predictors)
    return [saved._replace(tensors=jax.device_get(saved.tensors)) for saved in contents]


def unpack_predictors(
    packed: Sequence[Saved], place: object, mesh: Mesh | None = None
) -> list[Predictor]:
    """`place` says where they are from, for messages."""
    for saved in packed:
        _check_plugins(saved.description, place)
    mesh = mesh or mesh_of(jax.local_devices())
    return [_predictor(saved, mesh) for saved in packed]


def _content(predictor: Predictor, kept: int = 0) -> Saved:
    network = predictor.network
    description = {
        "labels": predictor.labels.names,
        "combinations": predictor.labels.combinations,
        "kept": kept,
        "overlap": predictor.overlap,
        "abbreviations": predictor.abbreviations,
        "row_length": predictor.row_length,
        "text": dataclasses.asdict(predictor.text),
        "packages": _packages(network),
        "head": _without_folders(dataclasses.asdict(network.head.config)),
        "encoder": _without_folders(dataclasses.asdict(network.encoder.config)),
        "lexicon": network.encoder.to_json(),
    }
    tensors = flatten_dict(predictor.variables, sep="/")
    if predictor.one_label:
        tensors[_ONE_LABEL] = np.ones(1, np.uint8)
    if predictor.name_encoder:
        description["name_encoder"] = predictor.name_encoder.encoder.to_json()
        for path, array in predictor.name_encoder.weights.items():
            # What a frozen layer shares with the encoder of the text is stored once.
            if not np.array_equal(array, tensors.get(_in_encoder(path))):
                tensors[f"{_NAME_ENCODER}/{path}"] = array
    for tensor, field in _HASHES.items():
        if len(hashes := getattr(predictor.seen, field)):
            tensors[tensor] = hashes
    return Saved(description, predictor.threshold, tensors)


def _packages(network: Network) -> dict[str, str]:
    """The package of a head or an encoder that is a plug-in."""
    kinds = {"head": network.head.config.kind, "encoder": network.encoder.config.kind}
    return {
        section: entry_points.package_of(section, kind)
        for section, kind in kinds.items()
        if kind not in SECTIONS[section] and kind != NoHead.Settings.kind
    }


def _without_folders(settings: Settings) -> Settings:
    """Models get shared, so they give only the name of a file that their encoder began from."""
    key = {"lstm": "vectors", "transformer": "model", "named": "name_model"}.get(
        settings["kind"], ""
    )
    name = settings.get(key, "")
    return settings if not key or is_hub_name(name) else settings | {key: PurePath(name).name}


def _check_plugins(description: Settings, place: object) -> None:
    for section, package in description["packages"].items():
        kind = description[section]["kind"]
        if kind not in entry_points.installed(section):
            raise InputError(
                f"{place}: its {section}, {brief(kind)}, is from the package {brief(package)}, "
                "which is not installed. Install it if you trust it."
            )


def _predictor(saved: Saved, mesh: Mesh) -> Predictor:
    description = saved.description
    labels = Labels(tuple(description["labels"]), tuple(map(tuple, description["combinations"])))
    variables = unflatten_dict(saved.tensors, sep="/")
    variables.pop(_NAME_ENCODER, None)
    variables.pop(_ONE_LABEL, None)
    hashes = {field: variables.pop(name) for name, field in _HASHES.items() if name in variables}
    text_rules = description["text"] | {"scripts": tuple(description["text"]["scripts"])}
    return Predictor(
        network=_network(description, labels),
        variables=place_whole(variables, mesh),
        labels=labels,
        overlap=description["overlap"],
        threshold=saved.threshold,
        row_length=description["row_length"],
        mesh=mesh,
        text=TextRules(**text_rules),
        seen=Seen(**hashes),
        abbreviations=description["abbreviations"],
        one_label=_ONE_LABEL in saved.tensors,
        name_encoder=_name_encoder(saved) if "name_encoder" in description else None,
    )


def _name_encoder(saved: Saved) -> NameEncoder:
    prefix = _in_encoder("params/bert/")
    weights = {}
    for path in sorted(saved.tensors, key=lambda path: path.startswith(_NAME_ENCODER)):
        if path.startswith(prefix):
            weights[path.replace("/encoder/", "/", 1)] = saved.tensors[path]
        elif path.startswith(_NAME_ENCODER):
            weights[path.removeprefix(f"{_NAME_ENCODER}/")] = saved.tensors[path]
    return NameEncoder.from_json(saved.description["name_encoder"], weights)


def _in_encoder(path: str) -> str:
    return path.replace("/", "/encoder/", 1)


def _network(description: Settings, labels: Labels) -> Network:
    settings = validate_section("encoder", description["encoder"])
    encoder = encoder_class(settings.kind).from_json(settings, description["lexicon"])
    if description["head"]["kind"] == NoHead.Settings.kind:
        return Network(encoder, NoHead())
    settings = validate_section("head", description["head"])
    return Network(encoder, head_class(settings)(settings, len(labels.classes)))


def save_in_workdir(predictors: Sequence[Predictor], workdir: epath.Path) -> None:
    """The hashes lie beside the model's folder, so that the folder can be published."""
    hashes = {
        f"{number}/{field}": getattr(predictor.seen, field)
        for number, predictor in enumerate(predictors)
        for field in _HASHES.values()
    }
    write_whole(workdir / HASHES, safetensors.numpy.save(hashes))
    save_predictors(without_hashes(predictors), workdir / MODEL)


def without_hashes(predictors: Sequence[Predictor]) -> list[Predictor]:
    return [dataclasses.replace(predictor, seen=Seen()) for predictor in predictors]
