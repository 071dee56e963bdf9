"""Our encoders against PyTorch's on the same sentences: packed for us, length-sorted for it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
import torch
import transformers
from flax.traverse_util import unflatten_dict

from benchmarks.running import in_groups
from benchmarks.timing import Work, alternate, best_of
from nner_jax import Document
from nner_jax.batching import Batch, Examples, Lexicon, pack
from nner_jax.batching.vocabulary import Vocabulary
from nner_jax.config import TransformerConfig, resolve
from nner_jax.devices.mesh import mesh_of
from nner_jax.devices.platform import Platform
from nner_jax.inference.predictor import STEPS_AT_ONCE
from nner_jax.nn.encoders import TransformerEncoder
from nner_jax.nn.layers.recurrence import BiLstm
from nner_jax.text import Words, split_documents
from nner_jax.training.batch_size import USUAL_SLOTS

ROW_LENGTH = 64  # What GENIA's sentences choose.


def lstm(documents: Sequence[Document], rounds: int, precision: str) -> dict[str, Any]:
    """Forward, and backward to the weights and the inputs, at rbm_genia's sizes."""
    config = resolve("rbm_genia", {}).encoder
    words = split_documents(documents)
    size = config.word_size + 2 * config.character_size + config.affix_size
    total = len(words.forms)
    random = np.random.default_rng(0)
    vocabulary = Vocabulary.of(words, lowercase=True, character_window=1)
    batches = []
    for batch in _batches(words, vocabulary, USUAL_SLOTS // ROW_LENGTH):
        vectors = random.standard_normal((*batch.segments.shape, size), np.float32)
        batches.append((jax.device_put(vectors), batch.segments))
    layer = BiLstm(size, config.hidden_size, _platform(precision))
    params = layer.init(jax.random.key(0), *batches[0])
    gradient = jax.jit(jax.grad(lambda *inputs: (layer.apply(*inputs) ** 2).sum(), (0, 1)))

    def ours() -> int:
        for batch in batches:
            jax.block_until_ready(gradient(params, *batch))  # A training step waits for the last.
        return total

    dtype = getattr(torch, precision)
    oracle = torch.nn.LSTM(size, config.hidden_size, bidirectional=True, dtype=dtype)
    lengths = np.sort(np.diff(words.sentence_edges))

    def theirs(batch_size: int) -> Work:
        groups = in_groups(lengths, batch_size)
        inputs = [
            torch.randn(group.max(), len(group), size, dtype=dtype, requires_grad=True)
            for group in groups
        ]

        def work() -> int:
            for batch in inputs:
                torch.autograd.grad((oracle(batch)[0] ** 2).sum(), [batch, *oracle.parameters()])
            return total

        return work

    peer, batch_size = best_of(theirs, (16, 32, 64, 128))
    return alternate({"ours": ours, "pytorch": peer}, rounds) | {"peer_batch_size": batch_size}


def transformer(documents: Sequence[Document], rounds: int, precision: str) -> dict[str, Any]:
    """MiniLM's forward pass. Ours also pools the pieces to words."""
    config = TransformerConfig(precision=precision)
    words = split_documents(documents)
    encoder, arrays = TransformerEncoder.create(config, words)
    variables = jax.device_put(unflatten_dict(arrays, sep="/"))
    platform = _platform(precision)
    batches = _batches(words, encoder.lexicon, platform.prediction_slots // ROW_LENGTH)
    forward = jax.jit(
        lambda weights, batch: encoder.apply(weights, batch._replace(platform=platform), False)
    )

    def ours() -> int:
        with ThreadPoolExecutor(STEPS_AT_ONCE) as pool:  # As prediction does.
            list(pool.map(lambda batch: forward(variables, batch).block_until_ready(), batches))
        return len(words.forms)

    transformers.logging.set_verbosity_error()
    oracle = transformers.AutoModel.from_pretrained(config.model, add_pooling_layer=False).eval()
    oracle.to(getattr(torch, precision))
    sentences = [
        torch.tensor(pieces[segments == segment])
        for batch in batches
        for pieces, segments in zip(batch.inputs["pieces"], batch.inputs["segments"], strict=True)
        for segment in np.unique(segments[segments > 0])
    ]
    sentences.sort(key=len)

    def theirs(batch_size: int) -> Work:
        inputs = [
            torch.nn.utils.rnn.pad_sequence(group, batch_first=True).long()
            for group in in_groups(sentences, batch_size)
        ]

        def work() -> int:
            with torch.inference_mode():
                for pieces in inputs:
                    oracle(pieces, attention_mask=pieces != 0)
            return len(words.forms)

        return work

    peer, batch_size = best_of(theirs, (8, 16, 32, 64))
    return alternate({"ours": ours, "pytorch": peer}, rounds) | {"peer_batch_size": batch_size}


def _platform(precision: str) -> Platform:
    return Platform.of(mesh_of(jax.devices()[:1]), TransformerConfig(precision=precision))


def _batches(words: Words, lexicon: Lexicon, rows: int) -> list[Batch]:
    examples = Examples(words, lexicon)
    return list(map(examples.batch, pack(examples.passages.slots, ROW_LENGTH, rows).batches()))
