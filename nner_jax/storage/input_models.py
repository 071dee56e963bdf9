"""The models that a run starts from or learns from, and its own copies of them.

With a copy in its workdir, a run resumes after the model has been deleted, or a release has
replaced a bundled one.
"""

import logging
from typing import NamedTuple

from etils import epath

from nner_jax.storage import model_folder
from nner_jax.storage.locating import is_bundled, locate, names_model
from nner_jax.storage.model_folder import DESCRIPTION, WEIGHTS
from nner_jax.storage.workdir import CHECKPOINTS, MODEL, MODEL_COPIES, RESULTS
from nner_jax.system.paths import children, remove

log = logging.getLogger(__name__)


class InputModel(NamedTuple):
    name: str  # As the config has it.
    folder: epath.Path
    fingerprint: str


def find_input_model(name: str, key: str, workdir: epath.Path, recorded: str = "") -> InputModel:
    """The model of a name in `init_from` or `teacher`.

    `recorded` is the fingerprint that the name had when the run in `workdir` began, if it has one.
    """
    if recorded and (stand_in := _stand_in(name, key, workdir, recorded)):
        return InputModel(name, stand_in, recorded)
    folder = locate(name, key)
    return InputModel(name, folder, model_folder.fingerprint(folder))


def keep_copy(model: InputModel, workdir: epath.Path) -> None:
    target = workdir / MODEL_COPIES / model.fingerprint
    is_stand_in = model_folder.fingerprint(model.folder) != model.fingerprint
    if not (is_stand_in or _is_whole(target)):
        remove(target)  # A bucket may hold part of an earlier try.
        model_folder.copy(model.folder, target)


def _stand_in(name: str, key: str, workdir: epath.Path, recorded: str) -> epath.Path | None:
    """What serves in place of a model that is gone or has changed."""
    if names_model(name):
        if model_folder.fingerprint(locate(name)) == recorded:
            return None
        if (workdir / RESULTS).exists() and not is_bundled(name):
            return None  # The user has retrained it, and the finished run is out of date.
        log.warning("%s (%s) has changed, and the run goes on as it began", name, key)
    if _is_whole(copy := workdir / MODEL_COPIES / recorded):
        return copy
    # Without a copy: a checkpoint has the weights, and the run's own model their words and sizes.
    if key == "init_from" and children(workdir / CHECKPOINTS) and _is_whole(workdir / MODEL):
        return workdir / MODEL
    return locate(name) if is_bundled(name) else None


def _is_whole(folder: epath.Path) -> bool:
    return all((folder / name).exists() for name in (DESCRIPTION, WEIGHTS))
