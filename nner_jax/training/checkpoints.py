"""Orbax checkpoints, each with a checksum, so that a damaged one is noticed and passed over."""

import contextlib
import dataclasses
import enum
import functools
import json
import logging
import re
import uuid
import zlib
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import orbax.checkpoint as ocp
from etils import epath
from jaxtyping import Array, Bool, UInt32

from nner_jax.core.errors import InputError, TrainingError
from nner_jax.devices import hosts
from nner_jax.system.paths import children, is_local, move, real_path
from nner_jax.training.selection import Selection
from nner_jax.training.step import State

log = logging.getLogger(__name__)

KEPT = 2
_MARKER = "commit_success.txt"

# TensorStore's codes. The last stands for a chunk that does not decode, unless the network gave it.
_BAD_CONTENT = re.compile(r"DATA_LOSS|NOT_FOUND|OUT_OF_RANGE|FAILED_PRECONDITION(?!.*(curl|http)_)")


class _Verdict(enum.IntEnum):
    SOUND = 0
    DAMAGED = 1
    UNREADABLE = 2


class Checkpoints:
    """The checkpoints of one run. Every host makes the same calls."""

    def __init__(self, folder: epath.Path) -> None:
        self._folder = real_path(folder) if is_local(folder) else folder
        self._manager: ocp.CheckpointManager | None = None
        self._saving = 0  # The step that is being written in the background.

    def restore(self, shapes: State) -> tuple[State, Selection] | None:
        """The newest sound checkpoint, in NumPy arrays. Newer, damaged ones are set aside.

        Each host reads all of it, so that any mesh can take the result.
        """
        steps = self._whole_steps()
        if not hosts.all_agree(zlib.crc32(repr(steps).encode())):
            raise InputError(f"{self._folder}: the hosts see different files. They must share it.")
        for index, step in enumerate(steps):
            restored = None
            fault = ""
            verdict = _Verdict.SOUND
            try:
                restored = _read(self._folder / str(step), shapes)
            except Exception as error:  # Orbax and TensorStore raise many kinds.
                fault = _summary(error)
                verdict = _Verdict.DAMAGED if _is_damage(error) else _Verdict.UNREADABLE
            if not hosts.all_agree(verdict) or verdict == _Verdict.UNREADABLE:
                raise TrainingError(
                    f"{self._folder}/{step}: cannot read it ({fault or 'on another host'}). "
                    "Nothing was changed, so try again, or delete it to go on from an older step."
                )
            if restored:
                hosts.on_primary(functools.partial(self._set_aside, steps[:index]))
                return restored
            log.warning("%s/%d is damaged (%s)", self._folder, step, fault)
        if steps:
            raise InputError(
                f"{self._folder}: every checkpoint is damaged. Delete the folder to start again."
            )
        return None

    def save(self, step: int, state: State, selection: Selection) -> None:
        """Returns once the state is copied. An older checkpoint goes only when this is whole."""
        checksum, finite = _inspect(state)
        if not finite:
            raise TrainingError(diverged("a weight", step))
        progress = {"checksum": int(checksum), **dataclasses.asdict(selection)}
        items = ocp.args.Composite(
            state=ocp.args.StandardSave(_arrays(state)), progress=ocp.args.JsonSave(progress)
        )
        self.wait()
        self._saving = step
        with self._explained():
            self._manager = self._manager or self._open()
            self._manager.save(step, args=items, force=True)

    def wait(self) -> None:
        """Returns once the newest checkpoint is whole."""
        if self._manager:
            with self._explained():
                self._manager.wait_until_finished()

    def close(self) -> None:
        if self._manager:
            with self._explained():
                self._manager.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # TensorStore reports a full disk as a ValueError.
            self._manager = None
            raise TrainingError(
                f"{self._folder}: cannot save step {self._saving} ({_summary(error)}). Is the disk "
                "full? Older checkpoints are intact, and the same command resumes from them."
            ) from error

    def _whole_steps(self) -> list[int]:
        """Newest first. On a disk a checkpoint gets its name last, and in a bucket a marker."""
        paths = (path for path in children(self._folder) if path.name.isdecimal())
        whole = (path for path in paths if is_local(path) or (path / _MARKER).exists())
        return sorted((int(path.name) for path in whole), reverse=True)

    def _open(self) -> ocp.CheckpointManager:
        options = ocp.CheckpointManagerOptions(max_to_keep=KEPT, cleanup_tmp_directories=True)
        return ocp.CheckpointManager(self._folder, options=options)

    def _set_aside(self, steps: list[int]) -> None:
        for step in steps:
            target = self._folder.parent / f"damaged-checkpoint-{step}-{uuid.uuid4().hex[:6]}"
            move(self._folder / str(step), target)
            log.warning("Moved it to %s", target)


class ChecksumError(ValueError):
    pass


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _is_damage(error: BaseException) -> bool:
    """Whether the files were reached and are wrong. Anything else, such as a timeout, may pass."""
    kinds = ChecksumError, FileNotFoundError, json.JSONDecodeError, UnicodeDecodeError, KeyError
    return any(
        isinstance(cause, kinds) or _BAD_CONTENT.search(str(cause)) for cause in _causes(error)
    )


def _summary(error: BaseException) -> str:
    *_, first_cause = _causes(error)
    return " ".join(str(first_cause).split())[:200] or type(first_cause).__name__


def diverged(what: str, step: int) -> str:
    return (
        f"{what} is not finite at step {step}, so training stopped. "
        "Earlier checkpoints are intact. Try a lower train.learning_rate."
    )


def _arrays(state: State) -> dict[str, Array | np.ndarray]:
    """The arrays by path. Orbax refuses empty ones, which need no saving."""
    leaves = jax.tree.leaves_with_path(state)
    return {_name(path): array for path, array in leaves if array.size}


def _name(path: jax.tree_util.KeyPath) -> str:
    return jax.tree_util.keystr(path, simple=True, separator="-")


def _read(path: epath.Path, shapes: State) -> tuple[State, Selection]:
    progress = ocp.JsonCheckpointHandler().restore(path / "progress")
    empty = jax.tree.map(lambda shape: np.empty(shape.shape, shape.dtype), shapes)
    wanted = ocp.args.StandardRestore(_arrays(empty))
    arrays = ocp.StandardCheckpointHandler().restore(path / "state", args=wanted)

    def restored(path: jax.tree_util.KeyPath, unsaved: np.ndarray) -> np.ndarray:
        return np.asarray(arrays.get(_name(path), unsaved))

    state = jax.tree.map_with_path(restored, empty)
    if progress.pop("checksum") != int(_checksum(state)):
        raise ChecksumError("its arrays do not match their checksum")
    return state, Selection(**progress)


def _checksum(state: State) -> UInt32[Any, ""]:
    """The sum of all 32-bit words, which does not depend on how the arrays are sharded."""
    sums = [array.view(np.uint32).sum(dtype=np.uint32) for array in jax.tree.leaves(state)]
    with np.errstate(over="ignore"):
        return sum(sums[1:], sums[0])


@jax.jit
def _inspect(state: State) -> tuple[UInt32[Array, ""], Bool[Array, ""]]:
    finite = [jnp.isfinite(array).all() for array in jax.tree.leaves(state)]
    return _checksum(state), jnp.stack(finite).all()
