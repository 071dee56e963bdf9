"""Small documents, configs and files for every layer. This imports no JAX."""

import json
import string
from pathlib import Path

import numpy as np
import safetensors.numpy

from nner_jax import Document, Entity
from nner_jax.config import defaults
from nner_jax.core.notes import Notes
from nner_jax.corpora.demo import parse_brackets
from nner_jax.formats import Reading, write_documents
from nner_jax.formats.checks import Source
from nner_jax.formats.detection import read_path

ROOT = Path(__file__).parents[1]
OLD_BERT = ROOT / "tests/fixtures/version_1/transformer_bensc"
# The tiny config trains on SENTENCES. These hold their names in other sentences.
DEV = ROOT / "tests/tiny/dev.jsonl"
TEST = ROOT / "tests/tiny/test.jsonl"
SENTENCES = [
    "The [DNA [protein IL-2] gene] is active in [cell T cells].",
    "[protein [protein CD28] receptor] binds it.",
    "We saw no change.",
    "[cell [protein CD4] positive cells] make [protein IL-4].",
    "A [DNA [protein [protein NF] kappa] site] was cut.",
    "[protein Tax]",
]
PIECES = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "gene", "cell", "the", "-", "."),
    *string.ascii_lowercase + string.digits,
    *(f"##{character}" for character in string.ascii_lowercase + string.digits),
]


def documents(lines=SENTENCES):
    return [
        parse_brackets(line, Source("test", str(number), Reading()))
        for number, line in enumerate(lines, start=1)
    ]


def document(text, *spans, **fields):
    entities = tuple(Entity(start, end, label, text[start:end]) for start, end, label in spans)
    return Document(text, entities, **fields)


def keys(found):
    return [{entity.key for entity in each.entities} for each in found]


def named(found):
    return [[(entity.text, entity.label) for entity in each.entities] for each in found]


def write_corpus(path, found=None):
    write_documents(documents() if found is None else found, str(path), "jsonl", Notes())
    return path


def tiny_config(corpus, head="rbm", bert=None, names_bert=None):
    config = defaults(encoder="transformer" if bert else "lstm", head=head)
    config.public_data = True  # So few documents share no word.
    if corpus:
        config.data.update(train=str(corpus), dev=str(DEV), test=str(TEST))
    if bert:
        config.encoder.update(model=str(bert), dropout=0.02)
    else:
        config.encoder.update(vectors="", word_size=16, hidden_size=16, character_size=4)
        config.encoder.update(input_dropout=0.1, output_dropout=0.1, rare_word_dropout=0.1)
    config.head.hidden_size = 24
    if head == "named":
        config.head.update(fixed_labels=True, lstm_size=8, name_model=str(names_bert))
    config.batch.update(rows=3, row_length=64 if bert else 16)
    config.train.update(max_steps=240, eval_every=120, learning_rate=0.006 if bert else 0.02)
    return config


def write_config(path, config):
    path.write_text(f"def get_config():\n    return {config.to_dict()!r}\n")
    return path


def write_tiny_bert(folder):
    """A random BERT saved as checkpoints were in 2019, without PyTorch."""
    size, inner, positions = 24, 32, 48
    settings = {
        "vocab_size": len(PIECES),
        "hidden_size": size,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": inner,
        "max_position_embeddings": positions,
    }
    random = np.random.default_rng(0)
    tensors = {}
    for name, rows in [("word", len(PIECES)), ("position", positions), ("token_type", 2)]:
        tensors[f"embeddings.{name}_embeddings.weight"] = random.normal(size=(rows, size))
    dense = {f"attention.self.{name}": (size, size) for name in ("query", "key", "value")}
    dense |= {"attention.output.dense": (size, size), "intermediate.dense": (inner, size)}
    for name, shape in (dense | {"output.dense": (size, inner)}).items():
        tensors[f"encoder.layer.0.{name}.weight"] = random.normal(0, 0.15, shape)
        tensors[f"encoder.layer.0.{name}.bias"] = random.normal(0, 0.1, shape[0])
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        tensors[f"{name}.LayerNorm.gamma"] = random.normal(1, 0.1, size)
        tensors[f"{name}.LayerNorm.beta"] = random.normal(0, 0.1, size)
    tensors = {f"bert.{name}": tensor.astype(np.float32) for name, tensor in tensors.items()}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(settings))
    (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n")
    return folder


def weights(workdir):
    return (workdir / "model" / "model.safetensors").read_bytes()


def metrics(workdir, name):
    records = map(json.loads, (workdir / "metrics.jsonl").read_text().splitlines())
    return [(record["step"], record[name]) for record in records if name in record]


def checkpoints(workdir):
    names = (path.name for path in (workdir / "checkpoints").iterdir())
    return sorted(int(name) for name in names if name.isdigit())


def read(tmp_path, content, name="data", **choices):
    """The documents of a file with this content, and the `Reading` with its notes."""
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    reading = Reading(**choices)
    return list(read_path(tmp_path / name, reading)), reading
