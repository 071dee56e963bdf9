"""The text of a PDF, page after page."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from nner_jax.core.document import Document
from nner_jax.core.errors import UnreadableError, import_extra
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, too_large
from nner_jax.formats.streams.archives import whole_content
from nner_jax.formats.streams.files import File

# PDFium joins a word that is hyphenated at a line's end, and leaves this mark in it.
_WRAPPING_HYPHEN = re.compile("[\x02\ufffe](.?)")


def read_pdf(file: File, reading: Reading, id_prefix: str) -> Iterator[Document]:
    pdfium = import_extra("pypdfium2", "documents", file.name)
    try:
        with contextlib.closing(pdfium.PdfDocument(whole_content(file))) as pdf:
            pages = _pages(pdf, file.name)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        locked = "the PDF is locked with a password. Save a copy without one"
        cause = locked if is_locked else "no PDF, or a damaged one"
        raise UnreadableError(f"{file.name}: {cause}.") from error
    if not any(pages):
        raise UnreadableError(
            f"{file.name}: the PDF has no text, as a scan has none. Run OCR on it first."
        )
    for number, page in enumerate(pages, start=1):
        if not page:
            reading.notes.lose("pages without text, perhaps scanned", f"{file.name} page {number}")
    # A sentence may run on over a page's end, as it does over a line's.
    text = "\n".join(filter(None, pages)).replace("\r\n", "\n")
    yield Document(_WRAPPING_HYPHEN.sub(_unwrapped, text), id=file.path)


def _pages(pdf: Any, name: str) -> list[str]:
    pages = []
    size = 0
    for page in pdf:
        with contextlib.closing(page):
            pages.append(page.get_textpage().get_text_range().strip())
        size += len(pages[-1])
        if size > MAX_DOCUMENT_CHARACTERS:
            raise too_large(name)
    return pages


def _unwrapped(found: re.Match[str]) -> str:
    """The hyphen of "Jean-Paul" is the name's own."""
    return found[1] if found[1].islower() else f"-{found[1]}"
