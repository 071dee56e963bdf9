"""The errors that end a command with one message and no traceback."""

import difflib
import importlib
from collections.abc import Iterable, Sequence
from types import ModuleType


class InputError(ValueError):
    """A mistake in what the user gave. The message names the place, the cause and the fix."""


class UnreadableError(InputError):
    """A file that holds no text for us, such as a picture. It cannot be annotated data."""


class PassedOverError(Exception):
    """The command has written its output, without some files that could not be read."""


class TrainingError(RuntimeError):
    """Training stopped before its end. Its checkpoints are intact."""


class PreemptedError(TrainingError):
    """Training saved a checkpoint and stopped because it received SIGTERM."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """The sentence that follows "unknown ...": the nearest choice, or else all of them."""
    choices = list(choices)
    nearest = difflib.get_close_matches(wrong, choices, n=1, cutoff=0.75)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from: {', '.join(choices)}."


def brief(value: object, limit: int = 60) -> str:
    """A user's value, quoted and short enough for a message."""
    shown = repr(value)
    return shown if len(shown) <= limit else shown[: limit - 3] + "..."


def import_extra(module: str, extra: str, needed_for: str) -> ModuleType:
    """A module that only some users need, or an error that names the extra which has it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{needed_for}: this needs {error.name or module}. Install the extra `{extra}`: "
            f"run `pip install '.[{extra}]'` in the nner-jax checkout."
        ) from error


def first_few(names: Sequence[str], most: int = 20) -> str:
    """A list for a message."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
