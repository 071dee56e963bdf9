"""The rarer shapes of articles, workbooks and tables."""

import io

import openpyxl
import pytest

from nner_jax.text.citations import without_raised_numbers
from tests.helpers import named, read


def texts(tmp_path, content, name="data.xml"):
    return {document.id: document.text for document in read(tmp_path, content, name)[0]}


def test_jats_in_an_envelope(tmp_path):
    content = """<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><record><metadata>
    <j:article xmlns:j="urn:jats"><j:front><j:article-id pub-id-type="pmcid">PMC7</j:article-id>
    </j:front><j:body><j:p>BRCA1<j:xref>1</j:xref>-BARD1 binds TNF&agr; in CD4&plus; cells
    (<j:xref>2</j:xref>–<j:xref>4</j:xref>).</j:p></j:body></j:article></metadata></record></OAI-PMH>"""
    doctype = '<!DOCTYPE OAI-PMH SYSTEM "jats.dtd">'
    assert texts(tmp_path, doctype + content) == {"PMC7": "BRCA1-BARD1 binds TNFα in CD4+ cells."}


def test_pubmed_books_and_other_languages(tmp_path):
    content = """<PubmedArticleSet><PubmedBookArticle><PMID>1</PMID><BookTitle>Gout</BookTitle>
    </PubmedBookArticle><PubmedArticle><PMID>2</PMID><ArticleTitle/><VernacularTitle>Gicht
    </VernacularTitle><OtherAbstract><AbstractText>Es schmerzt.</AbstractText></OtherAbstract>
    </PubmedArticle></PubmedArticleSet>"""
    expected = {"1": "Gout", "2": "Gicht\n\nEs schmerzt."}
    assert texts(tmp_path, content) == expected
    medline = "PMID- 1\nBTI - Gout\n\nPMID- 2\nTT  - Gicht\nOAB - Es schmerzt.\n"
    assert texts(tmp_path, medline, "data.txt") == expected


def test_xmi_in_xml_1_1(tmp_path):
    content = """<?xml version="1.1"?><xmi:XMI xmlns:xmi="http://www.omg.org/XMI"
    xmlns:cas="http:///uima/cas.ecore" xmlns:custom="http:///webanno/custom.ecore">
    <custom:Place begin="3" end="7" value="LOC"/>
    <cas:Sofa sofaString="&#12;&#x1;&#10;Cork"/></xmi:XMI>"""
    documents, _ = read(tmp_path, content, "a.xmi")
    assert (documents[0].text, named(documents)) == ("\f\x01\nCork", [[("Cork", "LOC")]])


def test_excels_escapes(tmp_path):
    book = openpyxl.Workbook()
    for cell in ("text", "A_x000B_B_x000D_C_xD83D__xDE00_"):
        book.active.append([cell])
    book.save(content := io.BytesIO())
    assert texts(tmp_path, content.getvalue(), "a.xlsx") == {"1": "A\vB\rC😀"}


@pytest.mark.parametrize(
    "content",
    [
        'id,words,ner\n7,Ann Lee left,"B-PER, I-PER, O"\n',
        "labels;text\nB-PER I-PER O;Ann Lee left\n",
        "sentence;tags\nAnn Lee left .;B-PER I-PER O O\n",
    ],
)
def test_tags_in_a_cell(tmp_path, content):
    assert named(read(tmp_path, content, "a.csv")[0]) == [[("Ann Lee", "PER")]]


@pytest.mark.parametrize("word", ["GATA3²¹", "p53¹˒²", "mice⁴⁻⁶", "IL-2⁷", "(TNF)³"])
def test_a_raised_citation_is_no_part_of_its_word(word):
    assert without_raised_numbers(f"{word} x").split() == [word.rstrip("¹²³⁴⁶⁷˒⁻"), "x"]


@pytest.mark.parametrize("word", ["Ca²⁺", "km²", "10⁵", "¹⁸F", "Ser⁴⁷³", "R²", "SO₄²⁻"])
def test_other_raised_numbers_stay(word):
    assert without_raised_numbers(word) == word
