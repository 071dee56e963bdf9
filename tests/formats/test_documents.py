"""Web pages, e-mail, Word, PDF and subtitles; and folders that hold other things too."""

import email.encoders
import email.message
import io
import json
import os
import zipfile

import pytest

from nner_jax import InputError
from nner_jax.formats.documents import pdf, word
from tests.helpers import ROOT, read

CASES = ROOT / "tests/cases"
PDF = (CASES / "pdf-among-texts/input/b.pdf").read_bytes()
PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(30)


def text_of(tmp_path, content, name):
    (document,), _ = read(tmp_path, content, name)
    return document.text


def docx(body, **parts):
    """The case's document, with another body."""
    result = io.BytesIO()
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    parts["document"] = f"<w:body>{body}</w:body>"
    with (
        zipfile.ZipFile(CASES / "word-document/input.docx") as old,
        zipfile.ZipFile(result, "w") as new,
    ):
        for name in ("[Content_Types].xml", "_rels/.rels"):
            new.writestr(name, old.read(name))
        for name, content in parts.items():
            new.writestr(
                f"word/{name}.xml", f'<w:{name} xmlns:w="{namespace}">{content}</w:{name}>'
            )
    return result.getvalue()


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<p><b>M</b>ar<span>low</span> &amp;\n Co<br>Leeds", "Marlow & Co\nLeeds"),
        ("<table><tr><td>Ann<br>Lee<td>Old<br>Town</table>", "Ann\nLee\n\nOld\nTown"),
        ("<title>A</title><script>B</script><ul><li>C<li>D</ul><!-- E -->", "A\n\nC\n\nD"),
        ('<p style="margin-top:99999999999em">A</p><img src="http://127.0.0.1:9/x">', "A"),
        ("<div>" * 400 + "deep", "deep"),
        ("", ""),
    ],
)
def test_html(tmp_path, page, text):
    assert text_of(tmp_path, page, "page.HTM") == text


def test_a_page_names_its_charset(tmp_path):
    page = '<html><meta http-equiv="Content-Type" content="text/html; charset=ISO-8859-1">“Café”'
    assert text_of(tmp_path, page.encode("cp1252"), "saved") == "“Café”"


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1", "utf-16"])
@pytest.mark.parametrize("transfer", ["base64", "quoted-printable"])
@pytest.mark.parametrize("subtype", ["plain", "html"])
def test_an_email(tmp_path, charset, transfer, subtype):
    message = email.message.EmailMessage()
    message["Subject"] = "Für Renée"
    message.set_content("In Malmö", subtype, charset, transfer)
    message.add_attachment(PICTURE, "image", "png", filename="map.png")
    if charset == "utf-16":
        body = message.get_body()
        body.set_payload("In Malmö".encode("utf-16"))
        del body["Content-Transfer-Encoding"]
        email.encoders.encode_base64(body)
    (document,), reading = read(tmp_path, message.as_bytes(), "1234.host")
    assert document.text == "Für Renée\n\nIn Malmö"
    assert reading.notes.counts == {"attachments, passed over": 1}


def test_a_mailbox_and_typed_headers(tmp_path):
    one = "From a@b.c Tue Mar  4 09:12:00 2025\nMessage-ID: <1@b.c>\nSubject: S\n\nFrom Leeds.\n\n"
    documents, _ = read(tmp_path, one * 2, "inbox")
    assert [document.text for document in documents] == ["S\n\nFrom Leeds."] * 2
    memo = "From: Ann Lee\nTo: Ken Roe\n\nHello."
    assert text_of(tmp_path, memo, "memo.txt") == memo


def test_word_with_changes_and_notes(tmp_path):
    body = (
        "<w:p><w:r><w:t>Mar</w:t></w:r><w:del><w:r><w:delText>y</w:delText></w:r></w:del>"
        '<w:ins><w:r><w:t>low</w:t></w:r></w:ins><w:r><w:footnoteReference w:id="2"/></w:r></w:p>'
    )
    note = '<w:footnote w:id="2"><w:p><w:r><w:t>Of Leeds.</w:t></w:r></w:p></w:footnote>'
    content = docx(body, footnotes=note, header1="<w:p><w:r><w:t>Top</w:t></w:r></w:p>")
    (document,), reading = read(tmp_path, content, "a.docx")
    assert document.text == "Marlow\n\nOf Leeds."
    assert "headers" in str(reading.notes.counts)


def test_webvtt(tmp_path):
    content = (
        "WEBVTT\n\nNOTE by Bo\n\nintro\n00:01.000 --> 00:02.000\n<v Ann>I met Tessa\n\n"
        "00:02.000 --> 00:03.000 align:start\nI met Tessa\n<c>Marlow</c> &amp; Co\n"
    )
    assert text_of(tmp_path, content, "talk.txt") == "I met Tessa Marlow & Co"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", PDF[:200], "damaged"),
        ("a.pdf", (ROOT / "tests/fixtures/locked.pdf").read_bytes(), "password"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + bytes(99), "locked Office"),
        ("a.docx", docx("<w:p>"), "damaged"),
        ("a.eml", b"Just words.", "headers"),
        ("a.eml", b"Content-Type: text/plain; charset=x-none\n\nA", "charset"),
        ("a.srt", b"Just words.", "no subtitles"),
        ("a.html", b"<div>" * 5000 + b"deep", "HTML"),
        ("a.txt", PICTURE, "a picture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_error_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path, content, name)


def test_documents_have_a_limit_and_are_no_gold(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no annotations"):
        read(tmp_path, PDF, "scan", purpose="gold")
    for module, content, name in ((pdf, PDF, "a.pdf"), (word, docx(""), "a.docx")):
        monkeypatch.setattr(module, "MAX_DOCUMENT_CHARACTERS", 10)
        with pytest.raises(InputError, match="at most"):
            read(tmp_path, content, name)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "papers"
    folder.mkdir()
    (folder / "z.txt").write_text("Cork")
    for litter in ("Thumbs.db", "~$report.docx", "desktop.ini", ".DS_Store"):
        (folder / litter).write_bytes(PICTURE)
    (folder / "again").symlink_to(folder)
    (tmp_path / "names.txt").write_text("Cork")
    return folder


def predict(cli, folder, *inputs):
    names = f"--names={folder.parent / 'names.txt'}"
    return cli(
        "predict", "--model=none", names, *(f"--input={path}" for path in inputs or [folder])
    )


def test_litter_is_no_failure(cli, folder):
    status, out, err = predict(cli, folder)
    assert (status, len(out.splitlines()), err) == (0, 1, "")


def test_unreadable_files_are_named_and_the_others_are_done(cli, folder):
    (folder / "a.png").write_bytes(PICTURE)
    (folder / "b.txt").symlink_to("gone")
    (folder / "c.zip").write_bytes(b"PK\3\4")
    (folder / "d.txt").write_bytes("Café".encode("cp1252"))
    os.mkfifo(folder / "e")
    status, out, err = predict(cli, folder)
    assert (status, json.loads(out)["text"]) == (3, "Cork")
    for cause in (
        "a.png: it is a picture",
        "b.txt: it is a link to gone",
        "c.zip: damaged",
        "d.txt:1: not UTF-8",
        "e: it is a pipe",
    ):
        assert cause in err
    assert predict(cli, folder, folder / "a.png", folder / "z.txt")[0] == 3
    (folder / "z.txt").unlink()
    assert predict(cli, folder)[0] == 2


def test_annotated_data_stays_strict(cli, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Cork", "entities": []}')
    (tmp_path / "b.png").write_bytes(PICTURE)
    assert cli("evaluate", f"--input={tmp_path}", f"--predictions={tmp_path / 'a.jsonl'}")[0] == 2
    assert cli("convert", f"--input={tmp_path}")[0] == 3
    (tmp_path / "c.jsonl").write_text('{"text": "Cork", "entities": [')
    assert cli("convert", f"--input={tmp_path}")[0] == 2
