"""The model hub's answers, from a server of our own on loopback."""

import shutil
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub.constants as settings
import pytest

import nner_jax
from nner_jax import InputError
from nner_jax.config import TransformerConfig
from nner_jax.nn.encoders.transformer import TransformerEncoder
from nner_jax.nn.pretrained.hub_model import HubModel
from nner_jax.pipeline.model import pipeline_of
from nner_jax.text.words import split_documents
from tests.helpers import ROOT

OURS = ROOT / "tests/fixtures/version_2/composed_with_kept"
COMMITS = {"main": "a" * 40, "old": "b" * 40}
FAILURES = {
    "gated": (403, "GatedRepo"),
    "missing": (401, "RepoNotFound"),
    "busy": (429, ""),
    "broken": (500, ""),
}


@pytest.fixture
def hub(tiny_bert, tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            _, _, model, _, revision, name = self.path.split("/", 5)
            commit, file = (
                COMMITS.get(revision, revision),
                (OURS if model == "ours" else self.server.folder) / name,
            )
            status, code = FAILURES.get(model, (200, ""))
            if model == "flaky" and name == "tokenizer_config.json":
                status, code = FAILURES["busy"]
            elif status == 200 and commit not in COMMITS.values():
                status, code = 404, "RevisionNotFound"
            elif status == 200 and not file.exists():
                status, code = 404, "EntryNotFound" * (model != "mirrored")
            body = file.read_bytes() if status == 200 else b""
            self.send_response(status)
            headers = {
                "X-Error-Code": code,
                "X-Repo-Commit": commit,
                "ETag": f'"{zlib.crc32(body)}"',
            }
            for key, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(key, value)
            self.end_headers()
            return body[:9] if model == "cut" else body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder = tiny_bert
        address = f"http://127.0.0.1:{server.server_port}"
        template = settings.HUGGINGFACE_CO_URL_TEMPLATE.replace(settings.ENDPOINT, address)
        changes = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template}
        changes |= {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": False}
        changes |= {"HF_HUB_DISABLE_IMPLICIT_TOKEN": True, "HF_HUB_DISABLE_TELEMETRY": True}
        for name, value in changes.items():
            monkeypatch.setattr(settings, name, value)
        monkeypatch.setattr("time.sleep", lambda _: None)  # Between the client's retries.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_model_of_ours_loads_by_its_hub_name(hub, monkeypatch):
    assert nner_jax.load("owner/ours@old").labels == nner_jax.load(OURS).labels
    for name, message in {
        "plain": "no nner-jax model",
        "gated": "gated",
        "missing": "no such",
    }.items():
        with pytest.raises(InputError, match=message):
            nner_jax.load(f"owner/{name}")
    monkeypatch.setattr(settings, "HF_HUB_OFFLINE", True)
    assert len(pipeline_of(nner_jax.load("owner/ours@old")).networks) == 2
    with pytest.raises(InputError, match="HF_HUB_OFFLINE"):
        nner_jax.load("owner/other")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("us/gated", "is gated"),
        ("us/missing", "no such model on the hub"),
        ("us/busy", "limits the rate"),
        ("us/flaky", "limits the rate"),
        ("us/broken", "HTTP 500"),
        ("us/cut", "download from the hub failed"),
        ("us/bert@absent", "no such revision"),
        ("./no/such/folder", "no such file or folder"),
    ],
)
def test_each_failure_has_its_own_message(hub, name, message):
    with pytest.raises(InputError, match=message):
        HubModel(name).lexicon()


def test_a_revision_is_pinned_and_recorded_and_then_works_offline(hub, monkeypatch):
    def recorded(name):
        encoder, _ = TransformerEncoder.create(TransformerConfig(model=name), split_documents([]))
        return encoder.to_json()["commit"]

    assert [recorded(name) for name in ("us/bert", "us/bert@old")] == list(COMMITS.values())
    monkeypatch.setattr(settings, "HF_HUB_OFFLINE", True)
    assert recorded(f"us/bert@{COMMITS['old']}") == COMMITS["old"]
    with pytest.raises(InputError, match="HF_HUB_OFFLINE is set"):
        recorded("us/other")


def test_special_tokens_are_fetched_and_a_slow_tokeniser_is_refused(hub, tiny_bert, tmp_path):
    hub.folder = folder = shutil.copytree(tiny_bert, tmp_path / "changed")
    (folder / "vocab.txt").write_text((folder / "vocab.txt").read_text().replace("[CLS]", "<s>"))
    (folder / "special_tokens_map.json").write_text('{"cls_token": "<s>"}')
    assert HubModel("us/bert").lexicon().tokenizer.token_to_id("[CLS]") is None
    (folder / "vocab.txt").write_text("a 3\nb 4\n")
    (folder / "bpe.codes").write_text("a b 3\n")
    for name in ("BertweetTokenizer", "PhobertTokenizer", "BertJapaneseTokenizer"):
        (folder / "tokenizer_config.json").write_text(f'{{"tokenizer_class": "{name}"}}')
        with pytest.raises(InputError, match=f"{name} has no fast form"):
            HubModel(f"us/{name}").lexicon()


def test_a_mirror_may_lack_an_optional_file_without_saying_why(hub):
    assert HubModel("us/mirrored").lexicon().tokenizer.token_to_id("gene") == 5


def test_a_hub_that_does_not_answer(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(InputError, match="Check the network"):
        HubModel("us/bert")


def test_a_mistyped_path_is_not_sent_to_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models/mine").mkdir(parents=True)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("sent"))
    for load in (nner_jax.load, HubModel):
        with pytest.raises(InputError, match="Did you mean models/mine"):
            load("models/mien")
