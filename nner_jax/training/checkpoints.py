"""Orbax checkpoints, each with a checksum, so that a damaged one is noticed and passed over."""

import dataclasses
import logging
import uuid
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import orbax.checkpoint as ocp
from etils import epath
from jaxtyping import Array, Bool, UInt32

from nner_jax.errors import InputError, TrainingError
from nner_jax.training import hosts
from nner_jax.training.selection import Selection
from nner_jax.training.step import State

log = logging.getLogger(__name__)

KEPT = 2


class Checkpoints:
    def __init__(self, folder: epath.Path) -> None:
        self._folder = folder.resolve()
        self._manager: ocp.CheckpointManager | None = None

    def restore(self, shapes: State) -> tuple[State, Selection] | None:
        """The newest sound checkpoint, in NumPy arrays. Newer, damaged ones are set aside.

        Each host reads all of it, so all reach the same verdict and any mesh can take the result.
        """
        paths = self._folder.iterdir() if self._folder.is_dir() else ()
        steps = sorted((int(path.name) for path in paths if path.name.isdigit()), reverse=True)
        if not hosts.all_agree(max(steps, default=0)):
            raise InputError(f"{self._folder}: the hosts see different files. They must share it.")
        for index, step in enumerate(steps):
            try:
                restored = _read(self._folder / str(step), shapes)
            except Exception as error:  # Orbax and TensorStore raise many kinds.
                log.warning("%s/%d is damaged (%.200s)", self._folder, step, error)
                continue
            hosts.all_agree(step)  # Wait until no host is still reading.
            hosts.on_primary(lambda: self._set_aside(steps[:index]))  # noqa: B023 - Runs at once.
            return restored
        if steps:
            raise InputError(
                f"{self._folder}: every checkpoint is damaged. Delete the folder to start again."
            )
        return None

    def save(self, step: int, state: State, selection: Selection) -> None:
        """Returns once the checkpoint is whole. Only then is an older one deleted."""
        checksum, finite = _inspect(state)
        if not finite:
            raise TrainingError(diverged("a weight", step))
        progress = {"checksum": int(checksum), **dataclasses.asdict(selection)}
        items = ocp.args.Composite(
            state=ocp.args.StandardSave(_arrays(state)), progress=ocp.args.JsonSave(progress)
        )
        try:
            self._manager = self._manager or self._open()
            self._manager.save(step, args=items, force=True)
        except (OSError, ValueError) as error:  # TensorStore reports a full disk as the latter.
            raise TrainingError(
                f"{self._folder}: cannot save step {step} ({str(error)[:200]}). Is the disk full? "
                "Older checkpoints are intact, and the same command resumes from them."
            ) from error

    def close(self) -> None:
        if self._manager:
            self._manager.close()

    def _open(self) -> ocp.CheckpointManager:
        options = ocp.CheckpointManagerOptions(
            max_to_keep=KEPT, enable_async_checkpointing=False, cleanup_tmp_directories=True
        )
        return ocp.CheckpointManager(self._folder, options=options)

    def _set_aside(self, steps: list[int]) -> None:
        for step in steps:
            target = self._folder.parent / f"damaged-checkpoint-{step}-{uuid.uuid4().hex[:6]}"
            (self._folder / str(step)).rename(target)
            log.warning("Moved it to %s", target)


def diverged(what: str, step: int) -> str:
    return (
        f"{what} is not finite at step {step}, so training stopped. "
        "Earlier checkpoints are intact. Try a lower train.learning_rate."
    )


def _arrays(state: State) -> dict[str, Any]:
    """The arrays by path. Orbax refuses empty ones, which need no saving."""
    leaves = jax.tree.leaves_with_path(state)
    return {_name(path): array for path, array in leaves if array.size}


def _name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator="-")


def _read(path: epath.Path, shapes: State) -> tuple[State, Selection]:
    progress = ocp.JsonCheckpointHandler().restore(path / "progress")
    empty = jax.tree.map(lambda shape: np.empty(shape.shape, shape.dtype), shapes)
    wanted = ocp.args.StandardRestore(_arrays(empty))
    arrays = ocp.StandardCheckpointHandler().restore(path / "state", args=wanted)
    state = jax.tree.map_with_path(lambda path, x: np.asarray(arrays.get(_name(path), x)), empty)
    if progress.pop("checksum") != int(_checksum(state)):
        raise ValueError("its arrays do not match their checksum")
    return state, Selection(**progress)


def _checksum(state: State) -> Any:
    """The sum of all 32-bit words, which does not depend on how the arrays are sharded."""
    sums = [array.view(np.uint32).sum(dtype=np.uint32) for array in jax.tree.leaves(state)]
    with np.errstate(over="ignore"):
        return sum(sums[1:], sums[0])


@jax.jit
def _inspect(state: State) -> tuple[UInt32[Array, ""], Bool[Array, ""]]:
    finite = [jnp.isfinite(array).all() for array in jax.tree.leaves(state)]
    return _checksum(state), jnp.stack(finite).all()
