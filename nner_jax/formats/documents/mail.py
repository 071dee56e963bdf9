"""The subject and the body of an e-mail, or of each in a mailbox."""

import codecs
import email
import email.policy
import io
import re
from collections.abc import Iterator
from email.message import MIMEPart
from functools import partial
from typing import cast

from nner_jax.core.document import Document
from nner_jax.core.errors import UnreadableError
from nner_jax.formats.documents.html import text_of_html
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.archives import whole_content
from nner_jax.formats.streams.files import File
from nner_jax.formats.streams.text import Text, as_browsers_read

# Headers that only a mail program writes. A typed "From:" and "To:" are prose.
SIGNATURE = re.compile(
    rb"(?i)(From \S+ .*\n)?(?=[\w-]+:)(?:[\w-]+:.*\n|[ \t].*\n)*?"
    rb"(MIME-Version|Message-ID|Received):"
)
_MAILBOX_LINE = re.compile(rb"(?m)^From \S+ +\w{3} .*\d{4}.*\n")


def read_mail(file: File, reading: Reading, id_prefix: str) -> Iterator[Document]:
    content = whole_content(file).removeprefix(codecs.BOM_UTF8).lstrip()
    if not _MAILBOX_LINE.match(content):
        yield Document(_text(content, file.name, reading), id=file.path)
        return
    for number, message in enumerate(_MAILBOX_LINE.split(content)[1:], start=1):
        text = _text(message, f"{file.name}, message {number}", reading)
        yield Document(text, id=f"{file.path}:{number}")


def _text(content: bytes, place: str, reading: Reading) -> str:
    try:
        message = email.message_from_bytes(content, policy=email.policy.default)
        subject = str(message.get("Subject", ""))
        body = message.get_body(("plain", "html"))
        if body is not None and not cast(bytes, body.get_payload(decode=True) or b"").strip():
            body = message.get_body(("html", "plain"))
        others = [part for part in message.walk() if not part.is_multipart() and part is not body]
    except Exception as error:  # Damaged headers can fail in any way.
        raise UnreadableError(f"{place}: no e-mail, or a damaged one ({error!r}).") from error
    if not message.keys():
        raise UnreadableError(f"{place}: no e-mail, since it does not begin with headers.")
    twin = message.get_body(("html",))
    for part in others:
        if part is not twin and part is not message.get_body(("plain",)):
            name = part.get_filename() or part.get_content_type()
            reading.notes.lose("attachments, passed over", f"{place} {name}")
    parts = [subject, "" if body is None else _decoded(body, place, reading)]
    return "\n\n".join(part.strip() for part in parts if part.strip())


def _decoded(part: MIMEPart, place: str, reading: Reading) -> str:
    content = cast(bytes, part.get_payload(decode=True) or b"")
    charset = part.get_content_charset("us-ascii")
    is_unstated = charset in ("us-ascii", "ascii")  # Programs say so of any bytes.
    try:
        encoding = reading.encoding if is_unstated else codecs.lookup(charset).name
    except LookupError:
        raise UnreadableError(f"{place}: its charset, {charset!r}, is unknown.") from None
    text = Text(File(place, "", partial(io.BytesIO, content)), as_browsers_read(encoding)).whole()
    return text_of_html(text, place) if part.get_content_subtype() == "html" else text
