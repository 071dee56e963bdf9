"""The commands that only read documents, and need no JAX."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from nner_jax.cli.outputs import protect_inputs, write_output
from nner_jax.core.document import Document
from nner_jax.core.notes import Notes
from nner_jax.core.relabelling import Relabelling
from nner_jax.corpora import read_source
from nner_jax.formats import Reading, format_of
from nner_jax.reports import inspection, terminal


def convert(
    input: list[str],
    reading: Reading,
    relabelling: Relabelling,
    output: str = "-",
    to: str | None = None,
) -> None:
    """Writes documents in another format."""
    protect_inputs(output, input)
    to = format_of(output, to)
    write_output(_relabelled(read_source(input, reading), relabelling), output, to, reading.notes)
    reading.notes.warn(", ".join(input))


def inspect(input: list[str], reading: Reading) -> None:
    """Shows what a corpus holds, and what reading it dropped or repaired."""
    reading = replace(reading, notes=Notes(limit=None))
    for line in inspection.describe(read_source(input, reading), reading):
        print(terminal.inert(line))


def _relabelled(documents: Iterable[Document], relabelling: Relabelling) -> Iterator[Document]:
    """Only the end shows that a label is unknown. An output file then never appears."""
    known: set[str] = set()
    for document in documents:
        known.update(entity.label for entity in document.entities)
        yield relabelling.relabelled(document)
    relabelling.check(known, "--")
