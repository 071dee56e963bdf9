"""What a format cannot hold of a document."""

import re
from collections.abc import Callable

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief
from nner_jax.core.notes import Notes


def check_labels(document: Document, forbidden: str, format_name: str) -> None:
    """`forbidden` is a pattern of white space."""
    for entity in document.entities:
        if re.search(forbidden, entity.label):
            raise InputError(
                f"document {document.id}: {format_name} cannot hold the white space in the label "
                f"{brief(entity.label)}. Rename the label."
            )


def note_losses(document: Document, notes: Notes, loses_id: Callable[[str], bool]) -> None:
    """For a format that holds no scores, heads or other fields, and not every id."""
    loses_field = any(
        entity.score is not None
        or entity.head
        or entity.canonical
        or (entity.kb_id and loses_id(entity.kb_id))
        for entity in document.entities
    )
    if document.extra or loses_field:
        kind = "documents whose scores, heads, kb_ids or other fields the format cannot hold"
        notes.add(kind, str(document.id))
