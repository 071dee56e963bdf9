"""The real server, on loopback."""

import contextlib
import http.client
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers import documents, keys
from tests.processes import finish, serve, start

CONFIG = """<View><Labels name="ner" toName="t"><Label value="Gene" predicted_values="DNA"/>
<Label value="Protein"/></Labels><Text name="t" value="$body"/></View>"""


@pytest.fixture(scope="module")
def address(trained):
    process, address = serve(trained)
    yield address
    process.terminate()
    assert "Traceback" not in finish(process)[1]


def ask(address, path, body=None, **options):
    connection = http.client.HTTPConnection(address, timeout=60)
    content = json.dumps(body).encode() if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", path, content, **options)
    response = connection.getresponse()
    return response.status, json.load(response)


def test_concurrent_requests_get_their_own_answers(address):
    assert address.startswith("127.0.0.1:")
    assert ask(address, "/health")[1]["status"] == "UP"

    def found(number):
        body = {
            "texts": [gold[number % 6].text, "\ud83d"],
            "threshold": 1 if number % 5 == 0 else None,
        }
        first, second = ask(address, "/v1/entities", body)[1]["documents"]
        assert (first["id"], second["text"]) == ("1", "\ud83d")
        return {(e["start"], e["end"], e["label"]) for e in first["entities"]}

    gold = documents()
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(found, range(96)))
    assert answers == [keys(gold)[n % 6] if n % 5 else set() for n in range(96)]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b'{"texts": ', 400, "not valid JSON"),
        (b"[" * 100_000, 400, "not valid JSON"),
        (b'["a"]', 400, "must be like"),
        ({"text": "a"}, 400, "Did you mean texts?"),
        ({"texts": "a"}, 400, "a list of strings"),
        ({"texts": ["a", 5]}, 400, "texts[1] is 5"),
        ({"texts": ["a"], "threshold": "high"}, 400, "threshold is 'high'"),
        ({"texts": ["a"], "threshold": 1e-9}, 400, "at least 0.01"),
        ({"texts": ["a"], "overlap": []}, 400, "unknown overlap"),
        ({"texts": [""] * 10_001}, 413, "10,000 texts"),
    ],
    ids=range(10),
)
def test_a_bad_request(address, body, status, message):
    answer = ask(address, "/v1/entities", body)
    assert (answer[0], message in answer[1]["error"]) == (status, True)


def test_an_oversized_request_is_refused_before_it_is_sent(address):
    assert ask(address, "/v1/entities", b"", headers={"Content-Length": "9" * 12})[0] == 413
    assert ask(address, "/v1/entities", iter([b" " * 100_000] * 21))[0] == 413


def test_a_large_project_with_a_dotted_key(address):
    tasks = [{"data": {"doc": {"pages": ["Tax"]}}, "annotations": "x" * 100_000}] * 30
    body = {"tasks": tasks, "label_config": CONFIG.replace("$body", "$doc.pages[0]")}
    assert [len(x["result"]) for x in ask(address, "/predict", body)[1]["results"]] == [1] * 30


def test_idle_connections_lock_nobody_out_and_nothing_logs_text(trained):
    prelude = "import nner_jax.serving.server as c; c.MOST_CONNECTIONS, c.GRACE_SECONDS = 8, 2"
    process = start("serve", f"--model={trained}", "--port=0", prelude=prelude)
    address = process.stdout.readline().strip().removeprefix("http://")
    idle = [socket.create_connection(address.split(":"), timeout=30) for _ in range(20)]
    idle[-1].sendall(b"POST /view HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{")
    bodies = [{"texts": ["secret"]}, {"texts": "secret"}, {"secret": 1}, b'["secret"]']
    assert [ask(address, "/v1/entities", body)[0] for body in bodies] == [200, 400, 400, 400]
    assert ask(address, "/secret")[0] == 404
    for connection in idle:
        with connection, contextlib.suppress(ConnectionResetError):
            assert connection.recv(1) == b""
    connection = http.client.HTTPConnection(address)
    connection.request("GET", "/metrics")
    assert b'requests_total{route="/v1/entities",status="400"} 3' in connection.getresponse().read()
    process.terminate()
    log = finish(process)[1]
    assert ("secret" in log, "Traceback" in log, log.count("/v1/entities 400")) == (False, False, 3)


def test_label_studios_routes(address):
    version = ask(address, "/setup", {"schema": CONFIG})[1]["model_version"]
    tasks = [{"data": {"body": text}} for text in ("😀 " + documents()[0].text, "")]
    first, second = ask(address, "/predict", {"tasks": tasks, "label_config": CONFIG})[1]["results"]
    assert (first["model_version"], second["result"]) == (version, [])
    assert {(each["from_name"], each["to_name"]) for each in first["result"]} == {("ner", "t")}
    assert [each["value"] for each in first["result"]] == [
        {"start": 6, "end": 15, "text": "IL-2 gene", "labels": ["Gene"]},
        {"start": 6, "end": 10, "text": "IL-2", "labels": ["Protein"]},
    ]
    assert "DNA, cell, protein" in ask(address, "/setup", {"schema": "<View/>"})[1]["error"]
    assert ask(address, "/predict", {"tasks": [{}], "label_config": CONFIG})[0] == 400


def test_sigterm_lets_a_begun_request_finish(trained):
    process, address = serve(trained)
    assert ask(address, "/health")[0] == 200
    host, port = address.split(":")
    with socket.create_connection((host, int(port))) as connection:
        head = b"POST /v1/entities HTTP/1.1\r\nHost: a\r\nContent-Length: 18\r\n"
        connection.sendall(head + b"Expect: 100-continue\r\n\r\n")
        assert b"100" in connection.recv(99)
        process.send_signal(signal.SIGTERM)
        time.sleep(0.5)
        connection.sendall(b'{"texts": ["Tax"]}')
        assert b'"protein"' in connection.makefile("rb").read()
    finish(process)
