import json
import os
import socket
import string
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import safetensors.numpy

from nner_jax import Document, Entity
from nner_jax.batching import Targets
from nner_jax.config import defaults, resolve
from nner_jax.corpora.demo import parse_brackets
from nner_jax.devices import mesh_of, place_batch
from nner_jax.formats import Reading, write_documents
from nner_jax.formats.checks import Source
from nner_jax.notes import Notes
from nner_jax.training.annotations import Annotations
from nner_jax.training.experiment import Experiment
from nner_jax.training.step import Stepper
from tests.forking import Fork

ROOT = Path(__file__).parents[1]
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


def tiny_config(corpus, head="rbm", bert=None):
    config = defaults(encoder="transformer" if bert else "lstm", head=head)
    config.data.train = config.data.dev = config.data.test = str(corpus)
    if bert:
        config.encoder.update(model=str(bert), dropout=0.02)
    else:
        config.encoder.update(vectors="", word_size=16, hidden_size=16, character_size=4)
        config.encoder.update(input_dropout=0.1, output_dropout=0.1, rare_word_dropout=0.1)
    config.head.hidden_size = 24
    config.batch.update(rows=3, row_length=64 if bert else 16)
    config.train.update(max_steps=240, eval_every=120, learning_rate=0.006 if bert else 0.02)
    return config


def first_outcome(config, overrides):
    experiment = Experiment(resolve(config, overrides), [Annotations(documents())])
    mesh = mesh_of(jax.devices())
    stepper = Stepper(experiment, mesh)
    batch = place_batch(
        experiment.examples, experiment.batch(0)[1].padded(stepper.row_multiple), mesh
    )
    return stepper.step(stepper.initial_state(), batch, np.int32(0), np.zeros(1, bool))[1]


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


def start(*arguments, devices=1, prelude="", variables=(), **options):
    """The command line in a process of its own, after the Python in `prelude`.

    Training runs in a fork. Anything else gets a new interpreter, which has imported nothing.
    """
    program = f"{prelude}\nimport sys\nfrom nner_jax.main import main\nsys.exit(main())"
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": str(devices), "HF_HUB_OFFLINE": "1"}
    environment.update(variables)
    if arguments and str(arguments[0]).startswith("--config=") and not options:
        return Fork(program, list(map(str, arguments)), environment, ROOT)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.Popen(command, env=environment, cwd=ROOT, **streams | options)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=600)
    finally:
        process.kill()
    assert status is None or process.returncode == status, err
    return out, err


def signal_at(step, name):
    """A prelude by which the process sends itself a signal as it builds that step's batch."""
    return f"""
import os, signal, threading
from nner_jax.training.experiment import Experiment
batch = Experiment.batch
def batch_or_signal(self, step):
    if step == {step}:
        for thread in threading.enumerate():  # So that tests know which checkpoints are whole.
            if thread.name == "save_finalize":
                thread.join()
        os.kill(os.getpid(), signal.{name})
    return batch(self, step)
Experiment.batch = batch_or_signal
"""


def weights(workdir):
    return (workdir / "model" / "model.safetensors").read_bytes()


def metrics(workdir, name):
    records = map(json.loads, (workdir / "metrics.jsonl").read_text().splitlines())
    return [(record["step"], record[name]) for record in records if name in record]


def checkpoints(workdir):
    names = (path.name for path in (workdir / "checkpoints").iterdir())
    return sorted(int(name) for name in names if name.isdigit())


def dense(spans, width):
    """Scored spans as a table of probabilities by row, first word, length and label."""
    first, last, probabilities = map(np.asarray, spans[:3])
    table = np.zeros((len(first), width, width, probabilities.shape[-1]))
    np.add.at(table, (np.arange(len(first))[:, None], first, last - first), probabilities)
    return table


def random_targets(random, rows, width, labels, count=4):
    """Soft targets, of which the first two share a span and the last is padding."""
    first, last = np.sort(random.integers(0, width, (2, rows, count)), axis=0)
    first[:, 1], last[:, 1] = first[:, 0], last[:, 0]
    weight = random.random((rows, count)).astype(np.float32) / count
    weight[:, -1] = 0
    return Targets(first, last, random.integers(1, labels + 1, (rows, count)), weight, first, last)
