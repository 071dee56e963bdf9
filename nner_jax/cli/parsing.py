"""Turns the words of a command line into a command and its arguments."""

import inspect
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from absl import flags

from nner_jax.cli.commands import COMMANDS, CommandFunction
from nner_jax.cli.flags import FLAG_GROUPS, define_flags
from nner_jax.config.joining import Joining
from nner_jax.config.schema import SOURCES
from nner_jax.core.errors import InputError, brief, suggest
from nner_jax.core.relabelling import Relabelling
from nner_jax.formats import Reading

_ADDING_UP = ("teacher", *(f"data.{key}" for key in SOURCES))  # Config keys that may be repeated.


def parse(argv: Sequence[str]) -> tuple[CommandFunction, dict[str, Any]]:
    """The command that `argv` names, and its arguments by name."""
    overrides, rest = _split_overrides(argv)
    values = define_flags()
    name = _parse_flags(values, rest)
    command = COMMANDS[name]
    parameters = inspect.signature(command).parameters
    given = {flag: values[flag].value for flag in values if values[flag].present}
    if overrides and "overrides" not in parameters:
        raise InputError(f"{name} takes no --config.{next(iter(overrides))}. See nner-jax --help.")
    if "overrides" in parameters:
        given["overrides"] = overrides
    for parameter, make in _GROUP_MAKERS.items():
        if parameter in parameters:
            members = {flag: given.pop(flag) for flag in FLAG_GROUPS[parameter] if flag in given}
            given[parameter] = make(**members)
    for flag in given:
        if flag not in parameters:
            raise InputError(f"{name} takes no --{flag}. See nner-jax --help.")
    for flag, needed in parameters.items():
        if needed.default is needed.empty and flag not in given:
            raise InputError(f"{name} needs --{flag}: {values[flag].help}. See nner-jax --help.")
    return command, given


def relabelling_of(rename: Sequence[str] = (), labels: Sequence[str] = ()) -> Relabelling:
    """From the values of --rename and --labels."""
    new_names: dict[str, str] = {}
    for item in _comma_separated(rename, "rename"):
        old, equals, new = map(str.strip, item.partition("="))
        if not (old and equals) or new_names.setdefault(old, new) != new:
            raise InputError(
                f"--rename holds {brief(item)}, but takes one OLD=NEW for each label, with "
                "commas between. OLD= drops a label."
            )
    return Relabelling(tuple(new_names.items()), tuple(_comma_separated(labels, "labels")))


_GROUP_MAKERS: dict[str, Callable[..., object]] = {
    "reading": Reading,
    "joining": Joining,
    "relabelling": relabelling_of,
}


def _parse_flags(values: flags.FlagValues, arguments: Sequence[str]) -> str:
    """Fills `values`, and returns the name of the command."""
    try:
        _, *words = values(["nner-jax", *arguments])
    except flags.UnrecognizedFlagError as error:
        advice = suggest(f"--{error.flagname}", (f"--{name}" for name in values))
        raise InputError(f"unknown flag --{error.flagname}. {advice}") from None
    except flags.Error as error:
        raise InputError(str(error)) from None
    name, *stray = words or ["train"]
    if name not in COMMANDS:
        raise InputError(f"unknown command {name}. {suggest(name, COMMANDS)}")
    if stray:
        raise InputError(f"unexpected argument {stray[0]}. Values go after a flag: --input=PATH.")
    return name


def _split_overrides(argv: Sequence[str]) -> tuple[dict[str, str | list[str]], list[str]]:
    """The values of --config.KEY by key, and the other arguments."""
    by_key: dict[str, list[str]] = {}
    rest = []
    waiting = deque(argv)
    while waiting:
        argument = waiting.popleft()
        if not argument.startswith("--config."):
            rest.append(argument)
            continue
        key, equals, value = argument.removeprefix("--config.").partition("=")
        if not equals:  # "--config.key value", or a bare switch.
            has_value = waiting and not waiting[0].startswith("--")
            value = waiting.popleft() if has_value else "true"
        adds_up = key in _ADDING_UP and value and any(by_key.get(key, ()))
        by_key[key] = [*by_key[key], value] if adds_up else [value]
    return {key: values if len(values) > 1 else values[0] for key, values in by_key.items()}, rest


def _comma_separated(values: Sequence[str], flag: str) -> list[str]:
    items = [item.strip() for value in values for item in value.split(",") if item.strip()]
    if values and not items:
        raise InputError(f"--{flag} names no label.")
    return items
