"""The commands that only read documents, and need no JAX."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from nner_jax.cli.outputs import protect_inputs
from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.core.notes import Notes
from nner_jax.core.relabelling import Relabelling
from nner_jax.corpora import read_source
from nner_jax.formats import Reading, format_of
from nner_jax.formats.lists import read_names
from nner_jax.names.loading import load_vocabulary
from nner_jax.pipeline.options import Options, check_linkable
from nner_jax.pipeline.stages.things import with_things
from nner_jax.reports import inspection, terminal
from nner_jax.reports.output import write_output


def convert(
    input: list[str],
    reading: Reading,
    relabelling: Relabelling,
    output: str = "-",
    to: str | None = None,
    group: bool = False,
    link: Sequence[str] = (),
) -> None:
    """Writes documents in another format, and can group and link their entities."""
    protect_inputs(output, [*input, *link])
    to = format_of(output, to)
    vocabulary = load_vocabulary(link, reading.encoding)
    options = Options(relabelling=relabelling, group=group or to == "counts", vocabulary=vocabulary)
    write_output(_converted(read_source(input, reading), options), output, to, reading.notes)
    reading.notes.warn(", ".join(input))
    reading.notes.check_all_read()


def inspect(reading: Reading, input: Sequence[str] = (), names: str | None = None) -> None:
    """Shows what a corpus or a list of names holds, and what reading it dropped or repaired."""
    if bool(input) == (names is not None):
        raise InputError("inspect needs --input=PATH or --names=FILE, and not both.")
    reading = replace(reading, notes=Notes(limit=None))
    if names is None:
        lines = inspection.describe(read_source(input, reading), reading)
    else:
        lines = inspection.describe_names(read_names(names, reading), reading)
    for line in lines:
        print(terminal.inert(line))
    reading.notes.check_all_read()


def _converted(documents: Iterable[Document], options: Options) -> Iterator[Document]:
    """Only the end shows that a label is unknown. An output file then never appears."""
    relabelling = options.relabelling
    known: set[str] = set()
    for document in documents:
        known.update(entity.label for entity in document.entities)
        yield with_things(relabelling.relabelled(document), options)
    relabelling.check(known, "--")
    check_linkable(options, relabelling.names(sorted(known)))
