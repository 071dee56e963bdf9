import functools
import hashlib
import http.server
import threading

import pytest

import nner_jax
from nner_jax import InputError
from nner_jax.corpora import read_source
from nner_jax.corpora.request import Archive
from nner_jax.formats import Reading
from tests.helpers import keys, named
from tests.samples import CONLL03, FLAT


def counts(*sources):
    found = [each for source in sources for each in nner_jax.read(source)]
    return sum(len(each.sentences or ()) for each in found), sum(
        len(each.entities) for each in found
    )


@pytest.mark.parametrize(
    ("split", "sentences", "entities"),
    [("train", 15_022, 47_006), ("dev", 1669, 4461), ("test", 1855, 5596)],
)
def test_genia(data_dir, split, sentences, entities):
    assert counts(f"genia:{split}") == (sentences, entities)


def test_genia_agrees_with_its_tagged_copy(data_dir):
    def squeezed(source):
        return [
            {("".join(text.split()), label) for text, label in each}
            for each in named(nner_jax.read(source))
        ]

    assert squeezed("genia:dev") == squeezed(data_dir / "genia-pos/dev.data")
    assert counts(data_dir / "genia-pos/train.data") == (15_022, 46_988)


def test_jnlpba(data_dir):
    assert counts("jnlpba:train", "jnlpba:dev") == (18_546, 51_301)
    assert counts("jnlpba:test") == (3856, 8662)


def test_litbank_in_either_layout(data_dir, tmp_path):
    assert [counts(f"litbank:{split}")[1] for split in ("train", "dev", "test")] == [
        11_007,
        1457,
        1448,
    ]
    (tmp_path / "entities/brat").mkdir(parents=True)
    for path in data_dir.glob("litbank/*/*"):
        (tmp_path / "entities/brat" / path.name).symlink_to(path)
    assert keys(read_source("litbank:dev", Reading(), str(tmp_path))) == keys(
        nner_jax.read("litbank:dev")
    )


def test_public_samples(data_dir):
    assert counts(data_dir / "formats/genia-dev.layered.iob2") == (1669, 4337)
    assert counts(data_dir / "formats/genia-dev.oneie.jsonlines") == (1765, 4714)
    assert counts(data_dir / "formats/litbank-test-tsv")[1] == 1448
    assert counts(data_dir / "formats/genia-sample.three-line.data")[1] > 0


def test_conll03_under_either_name(tmp_path):
    for name, split in [("eng.testa", "dev"), ("test.txt", "test")]:
        (tmp_path / name).write_text(CONLL03)
        assert named(read_source(f"conll03:{split}", Reading(), str(tmp_path))) == [FLAT]
    with pytest.raises(InputError, match=r"eng\.train or train\.txt"):
        read_source("conll03:train", Reading(), str(tmp_path))


@pytest.mark.parametrize(("corpus", "folder"), [("ace2005", "bc/adj"), ("ace2004", "nwire")])
def test_ace_in_the_ldc_layout(tmp_path, corpus, folder):
    sgm = '<DOC>\n<DOCID> CNN.01 </DOCID><DOCTYPE>NEWS</DOCTYPE>\n<TEXT\n a="b">\n'
    sgm += "AT&amp;T and B&AMP;Q of\nOhio sued him.\n</TEXT></DOC>"
    counted = "\n CNN.01 NEWS\n\nAT&amp;T and B&AMP;Q of\nOhio sued him.\n"

    def span(tag, text):
        start, quoted = counted.index(text), text.replace("&", "&amp;")
        offsets = f'START="{start}" END="{start + len(text) - 1}"'
        return f"<{tag}><charseq {offsets}>{quoted}</charseq></{tag}>"

    def entity(kind, *texts):
        mentions = (
            f"<entity_mention>{span('extent', t)}{span('head', t.split()[-1])}</entity_mention>"
            for t in texts
        )
        return f'<entity TYPE="{kind}">{"".join(mentions)}</entity>'

    body = entity("ORG", "CNN", "AT&amp;T", "B&AMP;Q of\nOhio") + entity("GPE", "Ohio", "Ohio")
    body += (
        entity("PER", "him")
        + f"<event><event_mention>{span('extent', 'sued')}</event_mention></event>"
    )
    english = tmp_path / "ldc/data/English" / folder
    english.mkdir(parents=True)
    (english / "CNN.01.sgm").write_text(sgm)
    (english / "CNN.01.apf.xml").write_text(
        '<?xml version="1.0"?>\n<!DOCTYPE source_file SYSTEM "apf.v5.1.1.dtd">\n'
        f"<source_file><document>{body}</document></source_file>"
    )
    (tmp_path / "dev.txt").write_text(f"{folder}/CNN.01\r\n")
    (tmp_path / "test.txt").write_text(f"{folder}/absent\n")
    places = str(tmp_path / "ldc"), str(tmp_path)
    assert named(read_source(f"{corpus}:dev", Reading(), *places)) == [
        [("CNN", "ORG"), ("AT&T", "ORG"), ("B&Q of\nOhio", "ORG"), ("Ohio", "GPE"), ("him", "PER")]
    ]
    (found,) = read_source(f"{corpus}:dev", Reading(), *places)
    assert found.text.split()[:2] == ["CNN.01", "AT&T"]  # A header stays only if it has a mention.
    assert [found.text[slice(*e.head)] for e in found.entities[-3:]] == ["Ohio", "Ohio", "him"]
    with pytest.raises(InputError, match=r"test\.txt:1: .*absent\.apf\.xml"):
        list(read_source(f"{corpus}:test", Reading(), *places))


def test_downloads_are_checked_cached_and_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("NNER_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NNER_DATA_DIR", str(tmp_path / "data"))
    (tmp_path / "a.tgz").write_bytes(b"corpus")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.tgz"
        archive = Archive(url, hashlib.sha256(b"corpus").hexdigest())
        with pytest.raises(InputError, match="sha256 is wrong"):
            Archive(url, "0" * 64).fetch()
        cached = archive.fetch()
        server.shutdown()
    assert archive.fetch() == cached == tmp_path / "cache/corpora/a.tgz"
    cached.unlink()
    with pytest.raises(InputError, match=r"Fetch a\.tgz yourself and put it in .*cache/corpora"):
        archive.fetch()
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.tgz").write_bytes(b"other")
    with pytest.raises(InputError, match="not the official file"):
        archive.fetch()


def test_genia_by_abstract_has_the_same_sentences_and_entities(data_dir):
    abstracts, sentences = (nner_jax.read(f"{x}:test") for x in ("genia_abstracts", "genia"))
    assert len(abstracts) < len(sentences) / 7
    assert [a.text[slice(*span)] for a in abstracts for span in a.sentences] == [
        each.text for each in sentences
    ]
    names = [
        [d.text[e.start : e.end] for d in x for e in d.entities] for x in (abstracts, sentences)
    ]
    assert names[0] == names[1]
