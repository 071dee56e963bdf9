"""Archives, sheets, tables and XML as they arrive, and what is refused by name."""

import datetime
import io
import json
import tracemalloc
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from nner_jax import Document, Entity, InputError
from nner_jax.core.notes import Notes
from nner_jax.formats import Reading, read_path, write_documents
from nner_jax.formats.streams.archives import MAX_ARCHIVE_BYTES
from tests.helpers import ROOT, named, read

XMI = (ROOT / "tests/cases/inception-xmi/input.xmi").read_text()
ARTICLE = (
    "<PubmedArticle><MedlineCitation><PMID>7</PMID><Article><ArticleTitle>On <i>p53</i>."
    "</ArticleTitle><Abstract><AbstractText>Ca<sup>2+</sup> rose.</AbstractText></Abstract>"
    "</Article></MedlineCitation></PubmedArticle>\n"
)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def texts(tmp_path, content, name, **choices):
    return [(x.id, x.text) for x in read(tmp_path, content, name, purpose="texts", **choices)[0]]


def test_a_whole_inception_project_gives_its_curated_documents(tmp_path):
    inner = zipped({"a.xmi": XMI, "TypeSystem.xml": "<?xml?><typeSystemDescription/>"})
    members = {"exportedproject.json": "{}", "source/a.txt": "Ilse", "__MACOSX/a/b": "\0"}
    members |= {"annotation/a.txt/ann.zip": inner, "curation/a.txt/CURATION_USER.zip": inner}
    assert [len(each.entities) for each in read(tmp_path, zipped(members), "p.ZIP")[0]] == [5]


def test_a_cas_counts_utf16_and_may_have_layers_of_its_own(tmp_path):
    content = (
        '<xmi:XMI xmlns:xmi="x" xmlns:c="http:///uima/cas.ecore" xmlns:w="http:///webanno/custom.ecore">'
        '<w:Dish end="2"/><w:Term begin="3" end="6" kind="T" identifier="Q1"/>'
        '<w:Link begin="3" end="6" Governor="1"/><c:Sofa sofaString="🍕 Tax"/></xmi:XMI>'
    )
    ((document,), _) = read(tmp_path, content, "a.xmi")
    assert [(e.text, e.label, e.kb_id) for e in document.entities] == [
        ("🍕", "Dish", None),
        ("Tax", "T", "Q1"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.txt": "a" * 60_000}), "unpacks to more"),
        (
            zipped({"a.zip": zipped({"a.txt": "a" * 30_000}), "b.txt": "b" * 30_000}),
            "unpacks to more",
        ),
        (zipped(dict.fromkeys(map(str, range(99)), "")), "unpacks to more"),
        (zipped({"a.zip": zipped({"a.zip": zipped({"a.zip": ""})})}), "too deep"),
        (zipped({"a.txt": "a"}, zipfile.ZIP_BZIP2), "unusual compression"),
        (zipped({"a.txt": "a"})[:-9], "damaged"),
        (zipped({"a.txt": "abc"}, zipfile.ZIP_STORED).replace(b"abc", b"abd"), "damaged"),
    ],
    ids=range(7),
)
def test_a_zip_has_limits(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr("nner_jax.formats.streams.archives.MAX_ARCHIVE_BYTES", 50_000)
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, "a.zip")


def test_a_small_zip_takes_little_memory(tmp_path):
    tracemalloc.start()
    assert texts(tmp_path, zipped({"a.txt": "Ann"}), "a.zip") == [("a", "Ann")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < MAX_ARCHIVE_BYTES / 4


def test_a_sheet_keeps_its_ids_as_shown(tmp_path):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (
        ["Notes"],
        [],
        ["ID", "Text"],
        [7, "Ab"],
        [8.0, "Cd"],
        [datetime.date(2024, 3, 1), "Ef"],
    ):
        book.active.append(row)
    book.active["A4"].number_format, book.active["A6"].number_format = "000", "dd/mm/yyyy"
    book.create_sheet().append(["Other"])
    book.save(content)
    found, reading = read(tmp_path, content.getvalue(), "a.xlsx")
    assert [(x.id, x.text) for x in found] == [("007", "Ab"), ("8", "Cd"), ("01/03/2024", "Ef")]
    assert any("sheets" in kind for kind in reading.notes.counts)


@pytest.mark.parametrize(
    "content",
    [
        '<?xml version="1.0"?>\n<!DOCTYPE a PUBLIC "a" "a.dtd">\n'
        f"<PubmedArticleSet>{ARTICLE}</PubmedArticleSet>",
        "\nPMID- 7\nTI  - On\n      p53.\nAB  - Ca2+\n      rose.\nAU  - Lee\n      A\n",
        '<!DOCTYPE article SYSTEM "a.dtd"><article><front><article-id pub-id-type="pmid">7'
        "</article-id><title-group><article-title>On&nbsp;p53.</article-title></title-group></front>"
        "<body><p>Ca<sup>2+</sup> rose [<xref>1</xref>, <xref>2</xref>].<fig><p>No</p></fig></p>"
        "</body><back><p>No</p></back></article>",
    ],
    ids=["pubmed", "medline", "jats"],
)
def test_articles(tmp_path, content):
    assert texts(tmp_path, content, "a.txt") == [("7", "On p53.\n\nCa2+ rose.")]
    with pytest.raises(InputError, match="no annotations"):
        read(tmp_path, content, purpose="gold")


def test_xml_declares_its_encoding_and_its_articles_are_let_go(tmp_path):
    def held(count):
        content = f"<PubmedArticleSet>{ARTICLE.replace('On', 'Né') * count}</PubmedArticleSet>"
        declared = f'<?xml version="1.0" encoding="ISO-8859-1"?>\n{content}'
        (tmp_path / "a.xml").write_bytes(declared.encode("latin-1"))
        tracemalloc.start()
        for document in read_path(tmp_path / "a.xml", Reading()):
            assert document.text.startswith("Né")
            blocks = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return blocks

    assert held(500) + 50_000 > held(3000)


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.txt", "We met <PER>Ann</PER> there.", "inline"),
        ("a.xml", "<TEI><text/></TEI>", "unknown XML"),
        ("a.yaml", "a: b", "YAML"),
        ("a.txt", "{\\rtf1 Ann}", "RTF"),
    ],
)
def test_structure_that_is_not_read_is_refused_unless_forced(tmp_path, name, content, kind):
    with pytest.raises(InputError, match=f"{kind}.*--format=text"):
        texts(tmp_path, content, name)
    assert texts(tmp_path, content, name, format="text")[0][1] == content
    assert texts(tmp_path, "If a <b and <i>c</i>> d.", "b.txt")


@pytest.mark.parametrize(
    "content",
    [
        '"text","n"\n"1","Ann met Bo there.",5\n"2","Cy left the room.",6\n',
        "data,note\n2024-01-01,Ann met Bo there.\n2024-01-02,Cy left the room.\n",
        "Export,2024\n\ntext,sentences,entities\nAnn met Bo there.,1,2\nCy left the room.,1,\n",
    ],
    ids=["R", "dates", "counts"],
)
def test_tables(tmp_path, content):
    assert [text for _, text in texts(tmp_path, content, "a.csv")] == [
        "Ann met Bo there.",
        "Cy left the room.",
    ]


def test_lone_quotes_far_down_a_tsv_merge_no_rows(tmp_path):
    with pytest.raises(InputError, match="lone quotation"):
        texts(tmp_path, "id\ttext\n" + "1\tAnn met Bo\n" * 9000 + '2\t"a\n3\tb"\n', "a.tsv")


def test_a_spark_folder_with_an_object_of_lists_and_a_missing_number(tmp_path):
    row = {
        "text": "Ann met",
        "entities": {"start": [0], "end": [3], "label": [1]},
        "x": float("nan"),
    }
    features = {"entities": {"_type": "Sequence", "feature": {"label": {"names": ["O", "P"]}}}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pyarrow.Table.from_pylist([row], metadata=metadata)
    pyarrow.parquet.write_table(table, tmp_path / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert named(read_path(tmp_path, Reading())) == [[("Ann", "P")]]
    assert next(read_path(tmp_path, Reading(purpose="texts"))).extra["x"] is None


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Ann\tB-P\n\tO\nmet\tO\nBo\tB-P|B-Q\n", ("Ann met Bo", ["Ann", "Bo", "Bo"])),
        ("서,B-L\n ,I-L\n울,I-L\n에,O\n", ("서 울에", ["서 울"])),
        ('{"TOKENS": ["Ann", "met"], "NER_TAGS": ["B-P", "O"]}', ("Ann met", ["Ann"])),
        ("A B-L B-O\nB I-O I-L\nC I-O\nin O\nit O\n", ("A B C in it", ["A B C", "A B"])),
        (
            "TOKEN\tNE\tMISC\n# hipe2022:document_id = a\nAnn\tB-p\tNoSpaceAfter\n"
            ".\tO\tEndOfSentence\nBo\tB-p\t_\nleft\tO\t_\n",
            ("Ann.\nBo left", ["Ann", "Bo"]),
        ),
        (
            '{"document": "Ann met", "tokens": [{"start": 0, "end": 3, "entityLabel": "P"}]}',
            ("Ann met", ["Ann"]),
        ),
        (
            '{"text": "Ann met", "spans": [{"start": 0, "end": 3, "label": "P"}], '
            '"answer": "accept", "_view_id": "review", '
            '"versions": [{"spans": [{"start": 4, "end": 7, "label": "P"}]}]}',
            ("Ann met", ["Ann"]),
        ),
        (
            "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.Frame|ROLE_a.Frame:r_a.Link|value\n\n"
            "1-1\t0-3\tAnn\tr\t1-1\tP\t\n1-1.1\t3-3\t\t_\t_\tQ\t\n",
            ("Ann", ["Ann"]),
        ),
    ],
    ids=[
        "empty token",
        "characters",
        "capitals",
        "any order",
        "hipe",
        "under tokens",
        "review",
        "slots",
    ],
)
def test_rarer_shapes(tmp_path, content, expected):
    ((document,), _) = read(tmp_path, content)
    assert (document.text, [entity.text for entity in document.entities]) == expected


def test_doccano_gets_equal_keys_and_excel_its_mark(tmp_path):
    entities = (Entity(2, 5, "A", "a b", 0.5), Entity(2, 3, "B", "a"))
    written, notes = [Document("😀 a b", entities, extra={"x": 1}), Document("c")], Notes()
    write_documents(written, str(tmp_path / "a.jsonl"), "doccano", notes)
    first, second = map(json.loads, (tmp_path / "a.jsonl").read_text("utf-8").splitlines())
    assert first.keys() == second.keys()
    assert any("overlapping" in kind for kind in notes.counts)
    write_documents(written, str(tmp_path / "a.csv"), "csv", notes)
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
