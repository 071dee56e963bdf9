"""Loads `serve` on loopback: its speed against `predict`, its answers and its memory.

python -m benchmarks.serving
"""

import http.client
import json
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter

import psutil

import nner_jax
from benchmarks.running import in_groups
from nner_jax.core.document import Key
from nner_jax.pipeline.model import Model
from nner_jax.system.process import keep_freed_memory
from nner_jax.text import count_words

CLIENTS = 16
SOAK_REQUESTS = 20_000
Expected = Mapping[str, set[Key]]  # By text.


def send_all(address: str, texts: Sequence[str], expected: Expected) -> int:
    """Sends a request for each text, and returns the number of wrong answers."""

    def client(share: Sequence[str]) -> int:
        connection = http.client.HTTPConnection(address, timeout=60)
        wrong = 0
        for text in share:
            connection.request("POST", "/v1/entities", json.dumps({"texts": [text]}).encode())
            (answer,) = json.load(connection.getresponse())["documents"]
            found = set(map(itemgetter("start", "end", "label"), answer["entities"]))
            if (answer["text"], found) != (text, expected[text]):
                wrong += 1
        return wrong

    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(client, (texts[index::CLIENTS] for index in range(CLIENTS))))


def against_predict(model: Model, address: str, texts: Sequence[str], expected: Expected) -> str:
    started = time.perf_counter()
    model.predict(texts)
    direct = time.perf_counter() - started
    wrong = send_all(address, texts, expected)
    served = time.perf_counter() - started - direct
    speed = sum(map(count_words, texts)) / served
    return f"{speed:.0f} words/s, {direct / served:.0%} of predict, {wrong} wrong"


def main() -> None:
    keep_freed_memory()
    model = nner_jax.load("genia")
    model.warm_up()
    sentences = [document.text for document in nner_jax.read("genia:test")]
    abstracts = [" ".join(group) for group in in_groups(sentences, 10)]
    expected = {
        document.text: {entity.key for entity in document.entities}
        for document in model.predict(sentences + abstracts)
    }
    command = [sys.executable, "-m", "nner_jax.main", "serve", "--model=genia", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip().removeprefix("http://")
            for name, texts in {"ten sentences": abstracts * 2, "one sentence": sentences}.items():
                for _ in range(3):
                    print(f"{name}: {against_predict(model, address, texts, expected)}")
            part = (sentences * 3)[: SOAK_REQUESTS // 4]
            for done in range(len(part), SOAK_REQUESTS + 1, len(part)):
                wrong = send_all(address, part, expected)
                memory = psutil.Process(server.pid).memory_info().rss
                print(f"{done} requests: {memory / 1e6:.0f} MB, {wrong} wrong", flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
