"""Writes a folder of texts with their standoff annotations."""

import re
from collections.abc import Container, Iterable
from itertools import count

from nner_jax.core.document import Document, Entity
from nner_jax.core.errors import InputError, brief
from nner_jax.core.notes import Notes
from nner_jax.formats.readers.brat import LINE_BREAKS, NO_BASE
from nner_jax.formats.writers.limits import check_labels, note_losses
from nner_jax.system.atomic import new_folder

_FRAGMENT = re.compile(rf"\S(?:[^{LINE_BREAKS}]*\S)?")


def write_brat(documents: Iterable[Document], output: str, notes: Notes) -> None:
    if output == "-":
        raise InputError("brat needs a new or empty folder as --output.")
    taken: set[str] = set()
    with new_folder(output) as scratch:
        for number, document in enumerate(documents, start=1):
            check_labels(document, forbidden=r"\s", format_name="brat")
            note_losses(document, notes, loses_id=lambda kb_id: len(kb_id.split()) > 1)
            if re.search("[\0\ud800-\udfff]", document.text):
                raise InputError(
                    f"document {document.id}: no text file can hold all its characters."
                )
            name = _file_name(document, number, taken)
            taken.add(name.casefold())
            if name != str(document.id):
                notes.add("ids changed to make file names", f"{brief(document.id)} to {name}")
            text = document.text
            if text.startswith("\ufeff"):  # Readers drop one leading byte-order mark.
                text = "\ufeff" + text
            lines = map(entity_lines, count(1), document.entities)
            (scratch / f"{name}.txt").write_bytes(text.encode())
            (scratch / f"{name}.ann").write_bytes("".join(lines).encode())


def entity_lines(number: int, entity: Entity) -> str:
    """A fragment may hold no line break, and the text joins the fragments with spaces."""
    fragments = list(_FRAGMENT.finditer(entity.text))
    offsets = ";".join(
        f"{entity.start + fragment.start()} {entity.start + fragment.end()}"
        for fragment in fragments
    )
    text = " ".join(fragment[0] for fragment in fragments)
    lines = f"T{number}\t{entity.label} {offsets}\t{text}\n"
    if kb_id := "_".join((entity.kb_id or "").split()):
        reference = kb_id if ":" in kb_id else NO_BASE + kb_id
        lines += f"N{number}\tReference T{number} {reference}\t{text}\n"
    return lines


def _file_name(document: Document, number: int, taken: Container[str]) -> str:
    """Its id, as far as a name on any file system can hold that."""
    name = re.sub(r"[^\w.-]|^\.", "_", str(document.id))[:50] or str(number)
    while name.casefold() in taken:
        name += f"-{number}"
    return name
