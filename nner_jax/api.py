"""The public functions. JAX is imported only by those that need it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, cast

from nner_jax.config.loading import ConfigSource, command_of, resolve
from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief
from nner_jax.core.notes import Notes
from nner_jax.corpora.documents import Documents, read_all
from nner_jax.evaluation import systems
from nner_jax.formats import Reading
from nner_jax.formats.writers.choosing import format_of
from nner_jax.pipeline import Options, Pipeline
from nner_jax.pipeline.loading import load_pipeline
from nner_jax.pipeline.stages.things import with_things
from nner_jax.reports.output import write_output
from nner_jax.scoring import Report
from nner_jax.storage.locating import locate, no_model_named
from nner_jax.storage.model_folder import read_card
from nner_jax.system.paths import PathLike, as_path

if TYPE_CHECKING:
    from nner_jax.pipeline.model import Model


def load(path: PathLike | Sequence[PathLike] | None = None) -> "Model":
    """The model in a folder, a bundled one by its name, or OWNER/NAME on the hub.

    Of several, each adds the labels that those before it lack.
    """
    from nner_jax.pipeline.model import Model

    paths = list(path) if isinstance(path, list | tuple) else [path]
    if path is None or not paths:
        raise no_model_named('"{}"')
    folders = [locate(cast(PathLike, name)) for name in paths]
    return Model(load_pipeline(folders), read_card(folders))


def write(documents: Document | Iterable[Document], path: PathLike, to: str | None = None) -> None:
    """Writes documents in the format that `to` or the path's ending names."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path is {brief(path)}, but must be the name of a file.")
    output = os.fspath(path)
    to = format_of(output, to)
    listed = map(_as_document, documents if isinstance(documents, Iterable) else [documents])
    options = Options(group=to == "counts")
    notes = Notes()
    write_output((with_things(document, options) for document in listed), output, to, notes)
    notes.warn(output)


def _as_document(document: object) -> Document:
    if not isinstance(document, Document):
        raise InputError(f"documents holds {brief(document)}, but takes only Documents.")
    return document


def read(
    source: PathLike | Iterable[PathLike],
    format: str = "",
    *,
    tag_names: str | Sequence[str] = "",
    encoding: str = "",
    offsets: str = "",
    text_column: str = "",
    id_column: str = "",
) -> list[Document]:
    """The documents of a file, a folder, "-" or a split such as "genia:test"; or of several.

    The other arguments settle what the content leaves open. Oddities are logged as warnings.
    """
    if isinstance(tag_names, Sequence) and not isinstance(tag_names, str):
        tag_names = ",".join(map(str, tag_names))
    reading = Reading(format or "", tag_names, encoding, offsets, text_column, id_column)
    return read_all(source, reading, "source")


def train(
    config: ConfigSource,
    workdir: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    profile_steps: int = 0,
) -> dict[str, Report | None]:
    """Trains or resumes, leaves the best model in `workdir`/model, and returns its reports.

    `config` is a file, a bundled config's name or nested settings; `overrides` has dotted keys.
    """
    if not isinstance(profile_steps, int):
        raise InputError(f"profile_steps is {brief(profile_steps)}, but must be a whole number.")
    settings = resolve(config, overrides or {})
    folder = as_path(workdir or default_workdir(config))
    from nner_jax.workflows import train as workflow

    return workflow.train(settings, folder, profile_steps, command_of(config, overrides or ()))


def pretrain(
    text: Documents,
    workdir: PathLike,
    overrides: Mapping[str, Any] | None = None,
    *,
    config: ConfigSource = "pretrain",
) -> None:
    """Learns from plain text, or resumes, and leaves a model for `init_from` in `workdir`/model."""
    settings = resolve(config, overrides or {}, {"data.unlabelled": text})
    if not settings.data.unlabelled:
        raise InputError("pretrain needs some text.")
    from nner_jax.workflows import pretrain as workflow

    command = command_of(config, [*(overrides or ()), "data.unlabelled"])
    workflow.pretrain(settings, as_path(workdir), command)


def evaluate(
    gold: Documents,
    model: "Model | PathLike | None" = None,
    predictions: Documents | None = None,
    *,
    threshold: float | None = None,
    overlap: str | None = None,
    baseline: "Model | Documents | None" = None,
) -> Report:
    """Scores a model, or ready predictions, against `gold`."""
    systems.check_one_system(model is not None, predictions is not None)
    options = Options(threshold, overlap)
    documents = systems.read_gold(gold, Reading())
    system: systems.System
    if predictions is None:
        system = _pipeline(model)
    else:
        system = systems.read_predicted(predictions, Reading(), "predictions")
    return systems.evaluate_system(documents, system, _baseline(baseline), options).report


def _pipeline(model: "Model | PathLike | None") -> Pipeline:
    from nner_jax.pipeline.model import Model, pipeline_of

    return pipeline_of(model if isinstance(model, Model) else load(model))


def _baseline(baseline: "Model | Documents | None") -> systems.System | None:
    if baseline is None:
        return None
    if hasattr(baseline, "predict"):  # Asking for its class would import JAX.
        return _pipeline(cast("Model", baseline))
    return systems.read_baseline(baseline, Reading())


def default_workdir(config: ConfigSource) -> str:
    if not isinstance(config, str | os.PathLike):
        raise InputError("settings that come from no file need a workdir.")
    return f"runs/{PurePath(config).name.removesuffix('.py')}"
