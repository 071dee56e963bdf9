"""The text of a Word document, with its tables, text boxes and footnotes."""

import re
from collections.abc import Iterator

from nner_jax.core.document import Document
from nner_jax.core.errors import UnreadableError, import_extra
from nner_jax.formats.documents.html import text_of_html
from nner_jax.formats.reading import MAX_DOCUMENT_CHARACTERS, Reading, too_large
from nner_jax.formats.streams.archives import Allowance, open_zip
from nner_jax.formats.streams.files import File
from nner_jax.formats.streams.text import refuse_binary

# The library links a note's number to the note, and the note back.
_NOTE_LINK = re.compile(r'<a href="#(?:foot|end)note-[^>]*>[^<]*</a>')
_MARGINS = re.compile(r"word/(header|footer|comments)\d*\.xml")


def read_word(file: File, reading: Reading, id_prefix: str) -> Iterator[Document]:
    mammoth = import_extra("mammoth", "documents", file.name)
    with file.open() as (head, _):
        if not head.startswith(b"PK"):
            refuse_binary(file, head)
    zipped = open_zip(file, Allowance(file.name))
    markup = [member for member in zipped.infolist() if member.filename.endswith((".xml", ".rels"))]
    if sum(member.file_size for member in markup) > MAX_DOCUMENT_CHARACTERS:
        raise too_large(file.name)
    try:
        page = mammoth.convert_to_html(
            zipped.fp,
            convert_image=lambda _: [],
            include_embedded_style_map=False,
            external_file_access=False,
        ).value
        margins = [zipped.read(member) for member in markup if _MARGINS.fullmatch(member.filename)]
    except Exception as error:  # A damaged document can fail in any way.
        cause = f"no Word document, or a damaged one ({error})"
        raise UnreadableError(f"{file.name}: {cause}.") from error
    if any(b"</w:t>" in part for part in margins):
        reading.notes.lose(
            "documents whose headers, footers or comments are passed over", file.name
        )
    yield Document(text_of_html(_NOTE_LINK.sub("", page), file.name), id=file.path)
