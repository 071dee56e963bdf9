import asyncio
import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import nner_jax
from nner_jax.inference.predictor import BEFORE_BATCH, predict_step
from nner_jax.pipeline.model import pipeline_of
from nner_jax.pipeline.options import Options
from nner_jax.serving.batcher import Batcher, BusyError, LaneLimits


def test_a_large_request_holds_no_short_one_back_and_ends_with_its_client(monkeypatch):
    monkeypatch.setattr(
        "nner_jax.serving.batcher.LANES", (LaneLimits(10, 99), LaneLimits(math.inf, 150))
    )
    begun, ended, large = threading.Event(), threading.Event(), [nner_jax.Document("a" * 100)]

    def stream(texts, _):
        try:
            while texts == large:
                begun.set()
                BEFORE_BATCH.get()()
                time.sleep(0.01)
        except ConnectionAbortedError:
            ended.set()
            raise
        return iter(texts)

    async def ask_all():
        batcher = Batcher(SimpleNamespace(stream=stream))
        asked = [asyncio.create_task(batcher.predict(large, Options()))]
        await asyncio.to_thread(begun.wait)
        asked.append(asyncio.create_task(batcher.predict(large, Options())))
        assert await batcher.predict([nner_jax.Document("a")], Options()) == [
            nner_jax.Document("a")
        ]
        with pytest.raises(BusyError):
            await batcher.predict(large, Options())
        for each in asked:
            each.cancel()
        assert await asyncio.to_thread(ended.wait, 30)
        assert batcher.waiting() == 0

    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, ask_all()).result()


def test_waiting_requests_share_a_turn_and_nothing_compiles_after_warming_up(trained, monkeypatch):
    traced = []
    counted = lambda *x, **y: traced.append(0) or predict_step(*x, **y)  # noqa: E731
    monkeypatch.setattr("nner_jax.inference.predictor.predict_step", counted)
    pipeline = pipeline_of(nner_jax.load(trained))
    pipeline.warm_up()
    compiled = len(traced)
    turns = []

    def stream(texts, options):
        turns.append(len(texts))
        return pipeline.stream(texts, options)

    async def ask_all():
        batcher = Batcher(SimpleNamespace(stream=stream))
        await batcher.predict([nner_jax.Document("a " * 20)], Options())
        await asyncio.gather(
            *(batcher.predict([nner_jax.Document("a " * n)], Options()) for n in (1, 20, 600))
        )

    with ThreadPoolExecutor(1) as pool:  # Playwright holds this thread's loop.
        pool.submit(asyncio.run, ask_all()).result()
    assert (turns, len(traced)) == ([1, 3], compiled)
    assert compiled


def test_a_request_starts_at_once_and_those_that_come_meanwhile_share_a_turn():
    turns, all_asked = [], threading.Event()

    def stream(texts, _):
        all_asked.wait(30)
        turns.append(len(texts))
        return iter(texts)

    async def ask_one_by_one():
        batcher, asked = Batcher(SimpleNamespace(stream=stream)), []
        for _ in range(9):
            asked.append(asyncio.create_task(batcher.predict([nner_jax.Document("a")], Options())))
            for _ in range(3):  # Rounds of the loop, in which a lane can start.
                await asyncio.sleep(0)
        all_asked.set()
        await asyncio.gather(*asked)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, ask_one_by_one()).result()
    assert turns == [1, 8]
