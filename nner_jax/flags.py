"""The command line's flags, and which command takes which."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from absl import flags

from nner_jax.commands import COMMANDS
from nner_jax.config.schema import SOURCES
from nner_jax.errors import InputError, suggest
from nner_jax.formats import FORMATS, WRITERS, Reading
from nner_jax.formats.reading import CHOICES
from nner_jax.marking import Marking

_TEXT_FLAGS = {
    "config": "a config file, or a bundled config's name; --config.a.b=value changes a key",
    "workdir": "where training keeps its files (default: runs/<config>, or runs/audit)",
    "names": "a table of name, label and perhaps an id; these names are found too",
    "text": "the text to find entities in",
    "output": "the file to write; its ending chooses the format",
    "to": f"the format to write: {', '.join(WRITERS)}, html",
    "overlap": "nested, any or flat (default: as in the training data)",
    "format": f"instead of detecting it: {', '.join(FORMATS)}",
    "tag_names": "the names of tags that are stored as numbers, such as O,B-PER,I-PER",
    "encoding": "of input that is neither UTF-8 nor UTF-16",
    "offsets": "codepoints, utf16, utf8, lf or tokens; and inclusive or exclusive, after a comma",
    "text_column": "the column or key that holds the text",
    "id_column": "the column or key that holds the id",
    "coordinator": "HOST:PORT of process 0, to train on several hosts",
    "baseline": "a model's folder or a file of predictions, to compare with",
    "host": "the address to listen on (default: 127.0.0.1, this machine alone)",
    "topology": "a TPU topology such as v5e:4x4",
}
_REPEATED_FLAGS = {
    "model": "english, biomedical, genia (the default), a folder, OWNER/NAME on the hub, or none; "
    "if repeated, each adds its labels",
    "rename": "OLD=NEW,... gives labels other names; OLD= drops one",
    "labels": "A,B,... keeps only these labels, after renaming",
    "input": "a file, a folder, - for standard input, or a split such as genia:test; repeatable",
    "predictions": "a file of predictions to score; repeatable",
}
# The parameters that stand for several flags.
_JOINING = ("distributed", "coordinator", "num_processes", "process_id")
_GROUPS = {"joining": _JOINING, "reading": CHOICES, "marking": ("rename", "labels")}
_COUNT_FLAGS = {
    "num_processes": "how many hosts train together",
    "process_id": "which of them this is, from 0",
    "count": "how many documents to pick",
    "port": "the port to listen on (default: 9090; 0 takes a free one)",
    "num_shards": "how many independent jobs share the input",
    "shard_index": "which of them this is, from 0",
    "profile_steps": "write a profiler trace of this many steps to WORKDIR/profile",
}
_SWITCHES = {
    "distributed": "find the other hosts of a TPU pod or a Slurm job",
    "parse": "give each entity its head word and its binary tree (RBM only)",
    "shared_only": "score only the texts that both files have: two annotators' agreement",
}


def parse(argv: Sequence[str]) -> tuple[Callable[..., None], dict[str, Any]]:
    """The command that `argv` names, and its arguments."""
    overrides, rest = _split_overrides(argv)
    values = _define()
    try:
        names = values(["nner-jax", *rest])[1:] or ["train"]
    except flags.UnrecognizedFlagError as error:
        advice = suggest(f"--{error.flagname}", (f"--{name}" for name in values))
        raise InputError(f"unknown flag --{error.flagname}. {advice}") from None
    except flags.Error as error:
        raise InputError(str(error)) from None
    if names[0] not in COMMANDS:
        raise InputError(f"unknown command {names[0]}. {suggest(names[0], COMMANDS)}")
    if names[1:]:
        raise InputError(f"unexpected argument {names[1]}. Values go after a flag: --input=PATH.")

    command = COMMANDS[names[0]]
    parameters = inspect.signature(command).parameters
    given: dict[str, Any] = {name: values[name].value for name in values if values[name].present}
    if overrides or "overrides" in parameters:
        given["overrides"] = overrides
    if "reading" in parameters:
        given["reading"] = Reading(**{name: given.pop(name, "") for name in CHOICES})
    if "joining" in parameters:
        given["joining"] = [given.pop(name, None) for name in _JOINING]
    if "marking" in parameters:
        given["marking"] = Marking.of_flags(*(given.pop(name, None) for name in _GROUPS["marking"]))
    for name in given.keys() - parameters.keys():
        shown = f"config.{next(iter(overrides))}" if name == "overrides" else name
        raise InputError(f"{names[0]} takes no --{shown}. See nner-jax --help.")
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in given:
            raise InputError(
                f"{names[0]} needs --{name}: {values[name].help}. See nner-jax --help."
            )
    return command, given


def usage() -> str:
    values = _define()
    lines = ["usage: nner-jax [COMMAND] FLAGS    (train is the default; see also --version)"]
    for name, command in COMMANDS.items():
        lines.append(f"\n{name}: {command.__doc__}")
        for parameter in inspect.signature(command).parameters:
            taken = _GROUPS.get(parameter, [parameter] * (parameter in values))
            lines += [f"  --{flag:<14} {values[flag].help}" for flag in taken]
    return "\n".join(lines)


def _define() -> flags.FlagValues:
    """Flags of our own, apart from those that libraries define when they are imported."""
    values = flags.FlagValues()
    for name, text in _TEXT_FLAGS.items():
        flags.DEFINE_string(name, None, text, flag_values=values)
    for name, text in _REPEATED_FLAGS.items():
        flags.DEFINE_multi_string(name, None, text, flag_values=values)
    for name, text in _COUNT_FLAGS.items():
        flags.DEFINE_integer(name, None, text, lower_bound=0, flag_values=values)
    text = "the score that an entity must exceed (default: the one chosen on dev)"
    flags.DEFINE_float("threshold", None, text, flag_values=values)
    for name, text in _SWITCHES.items():
        flags.DEFINE_boolean(name, False, text, flag_values=values)
    return values


def _split_overrides(argv: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    overrides: dict[str, Any] = {}
    sources: dict[str, list[str]] = {"teacher": []} | {f"data.{key}": [] for key in SOURCES}
    rest, waiting = [], list(argv)
    while waiting:
        argument = waiting.pop(0)
        if not argument.startswith("--config."):
            rest.append(argument)
            continue
        key, equals, value = argument.removeprefix("--config.").partition("=")
        if not equals:  # "--config.key value", or a bare switch.
            value = waiting.pop(0) if waiting and not waiting[0].startswith("--") else "true"
        overrides[key] = value
        if key in sources:  # Repeated, these add up.
            sources[key] = [*sources[key], value] if value else []
            overrides[key] = sources[key] if len(sources[key]) > 1 else value
    return overrides, rest
