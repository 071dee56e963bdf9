"""A corpus and a transformer that need no download, for measuring speed alone."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.numpy
from jaxtyping import Int

from nner_jax.core.document import Document, Entity

SENTENCE_WORDS = 30  # Of one piece each.
WORDS = [f"w{number}" for number in range(10_000)]
NAMES = 3  # The commonest words.


def invented_corpus(count: int) -> list[Document]:
    """Words by Zipf's law. A few are names, and a name with the next word is an outer one."""
    chances = 1 / np.arange(10, 10 + len(WORDS))
    random = np.random.default_rng(0)
    drawn = random.choice(len(WORDS), (count, SENTENCE_WORDS), p=chances / sum(chances))
    return [_sentence(numbers) for numbers in drawn]


def _sentence(numbers: Int[np.ndarray, " words"]) -> Document:
    text = " ".join(WORDS[number] for number in numbers)
    starts = np.cumsum([0, *(len(WORDS[number]) + 1 for number in numbers)]).tolist()
    entities = []
    for first in np.flatnonzero(numbers[:-1] < NAMES):
        for size, label in ((2, "outer"), (1, "inner")):
            start = starts[first]
            end = starts[first + size] - 1
            entities.append(Entity(start, end, label, text[start:end]))
    return Document(text, tuple(entities))


def write_random_bert(folder: Path, settings: Mapping[str, int]) -> None:
    size = settings["hidden_size"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    block = {
        "attention.self.query": (size, size),
        "attention.self.key": (size, size),
        "attention.self.value": (size, size),
        "attention.output.dense": (size, size),
        "attention.output.LayerNorm": (size,),
        "intermediate.dense": (4 * size, size),
        "output.dense": (size, 4 * size),
        "output.LayerNorm": (size,),
    }
    layers = {"embeddings.LayerNorm": (size,)}
    for number in range(settings["num_hidden_layers"]):
        layers |= {f"encoder.layer.{number}.{name}": shape for name, shape in block.items()}
    shapes = {}
    for name, rows in {"word": len(pieces), "position": 512, "token_type": 2}.items():
        shapes[f"embeddings.{name}_embeddings.weight"] = rows, size
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    random = np.random.default_rng(0)
    tensors = {}
    for name, shape in shapes.items():
        mean = 1 if name.endswith("LayerNorm.weight") else 0
        tensors[name] = random.normal(mean, 0.02, shape).astype(np.float32)
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    config = {**settings, "vocab_size": len(pieces), "intermediate_size": 4 * size}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.txt").write_text("\n".join(pieces))
