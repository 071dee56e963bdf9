"""Writes documents in any format, the page among them."""

from collections.abc import Iterable

from nner_jax.core.document import Document
from nner_jax.core.notes import Notes
from nner_jax.formats import write_documents
from nner_jax.reports import pages
from nner_jax.system.atomic import open_output


def write_output(documents: Iterable[Document], output: str, to: str, notes: Notes) -> None:
    if to == "html":
        with open_output(output) as stream:
            stream.writelines(pages.predictions_page(documents))
    else:
        write_documents(documents, output, to, notes)
