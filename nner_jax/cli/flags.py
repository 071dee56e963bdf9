"""The command line's flags, with their help."""

import inspect

from absl import flags

from nner_jax.cli.commands import COMMANDS
from nner_jax.config.joining import Joining
from nner_jax.formats import FORMATS, WRITERS
from nner_jax.formats.reading import CHOICES

_TEXT_FLAGS = {
    "config": "a config file, or a bundled config's name; --config.a.b=value changes a key",
    "workdir": "where training keeps its files (default: runs/<config>, or runs/audit)",
    "names": "a list of names, as a table, JSON, OBO or a name a line; these are found too",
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
    "model": "english, biomedical, genia, any, a folder, OWNER/NAME on the hub, or none; "
    "if repeated, each adds its labels",
    "rename": "OLD=NEW,... gives labels other names; OLD= drops one",
    "labels": "A,B,... is what `any` looks for; of other labels it keeps these, after renaming",
    "input": "a file, a folder, - for standard input, or a split such as genia:test; repeatable",
    "link": "a vocabulary, or annotated text; each entity gets its nearest name's id; repeatable",
    "predictions": "a file of predictions to score; repeatable",
}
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
    "group": "give each entity the fullest name that its document has for it, as canonical",
    "shared_only": "score only the texts that both files have: two annotators' agreement",
}


def usage() -> str:
    values = define_flags()
    lines = ["usage: nner-jax [COMMAND] FLAGS    (train is the default; see also --version)"]
    for name, command in COMMANDS.items():
        lines.append(f"\n{name}: {command.__doc__}")
        for parameter in inspect.signature(command).parameters:
            for flag in FLAG_GROUPS.get(parameter, [parameter]):
                if flag in values:
                    lines.append(f"  --{flag:<14} {values[flag].help}")
    return "\n".join(lines)


# The parameters of commands that stand for several flags.
FLAG_GROUPS = {"joining": Joining._fields, "reading": CHOICES, "relabelling": ("rename", "labels")}


def define_flags() -> flags.FlagValues:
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
