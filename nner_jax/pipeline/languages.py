"""Counts and names the documents that a model for English does not read."""

import logging
from collections.abc import Iterable, Iterator

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.core.notes import Notes
from nner_jax.text.language import is_foreign, language_of

log = logging.getLogger(__name__)
_FOREIGN = "documents in another language, in which a model for English looks for nothing"


def with_foreign_counted(
    documents: Iterable[Document], is_all_there_is: bool
) -> Iterator[Document]:
    """The same documents. If such models are all there is, an input that none reads is an error."""
    notes = Notes()
    has_others = False
    for document in documents:
        if is_foreign(document.text):
            notes.add(_FOREIGN, f"{document.id}: {language_of(document.text)}")
        elif document.text.strip():
            has_others = True
        yield document
    if not notes.counts:
        return
    if is_all_there_is and not has_others:
        raise InputError(
            f"the model reads only English, and the input has nothing but {notes.summary(_FOREIGN)}"
            ". Train a model on text of that language; see docs/small_data.md."
        )
    log.warning("%s", notes.summary(_FOREIGN))
