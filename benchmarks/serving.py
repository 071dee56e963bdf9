"""Loads `serve` on loopback: its speed against `predict`, its answers and its memory.

python -m benchmarks.serving
"""

import http.client
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import psutil

import nner_jax
from nner_jax.process import keep_freed_memory
from nner_jax.text import count_words

CLIENTS = 16
SOAK_REQUESTS = 20_000


def load(address: str, texts: Sequence[str], expected: dict[str, set]) -> int:
    """Sends a request for each text, and returns the number of wrong answers."""

    def client(own: Sequence[str]) -> int:
        connection, wrong = http.client.HTTPConnection(address, timeout=60), 0
        for text in own:
            connection.request("POST", "/v1/entities", json.dumps({"texts": [text]}).encode())
            (answer,) = json.load(connection.getresponse())["documents"]
            found = {(e["start"], e["end"], e["label"]) for e in answer["entities"]}
            wrong += (answer["text"], found) != (text, expected[text])
        return wrong

    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(client, (texts[index::CLIENTS] for index in range(CLIENTS))))


def main() -> None:
    keep_freed_memory()
    model, sentences = nner_jax.load(), [each.text for each in nner_jax.read("genia:test")]
    abstracts = [" ".join(sentences[at : at + 10]) for at in range(0, len(sentences), 10)]
    model.warm_up()
    found = model.predict(sentences + abstracts)
    expected = {each.text: {entity.key for entity in each.entities} for each in found}
    command = [sys.executable, "-m", "nner_jax.main", "serve", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip().removeprefix("http://")
            for name, texts in {"ten sentences": abstracts * 2, "one sentence": sentences}.items():
                for _ in range(3):
                    started = time.perf_counter()
                    model.predict(texts)
                    between = time.perf_counter()
                    wrong = load(address, texts, expected)
                    direct, served = between - started, time.perf_counter() - between
                    speed = sum(map(count_words, texts)) / served
                    share = f"{direct / served:.0%} of predict"
                    print(f"{name}: {speed:.0f} words/s, {share}, {wrong} wrong")
            part = (sentences * 3)[: SOAK_REQUESTS // 4]
            for done in range(len(part), SOAK_REQUESTS + 1, len(part)):
                wrong, memory = (
                    load(address, part, expected),
                    psutil.Process(server.pid).memory_info(),
                )
                print(f"{done} requests: {memory.rss / 1e6:.0f} MB, {wrong} wrong", flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
