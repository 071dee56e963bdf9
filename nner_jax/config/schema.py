"""Every config key, with its default and its range. docs/configuration.md explains them.

A new key needs a line in `storage/migrations`, which says what the files without it mean.
"""

# ruff: noqa: RUF009 - The helpers return fields, not shared values.

from dataclasses import dataclass, field
from typing import Any

from nner_jax.core.coverage import Coverage
from nner_jax.core.document import Document
from nner_jax.core.overlaps import OVERLAPS


@dataclass(frozen=True)
class Entry:
    """A source that was given as a mapping."""

    path: "Sources"
    coverage: Coverage


Sources = str | tuple[str | Document | Entry, ...]

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


AUTO = "auto"  # As `init_from`.


def _number(default: float, least: float = 0, most: float = 2**31 - 1) -> Any:
    return field(default=default, metadata={"range": (least, most)})


def _share(default: float) -> Any:
    return _number(default, most=0.9999)


def _of_run(key: Any) -> Any:
    """Marks an encoder's key that shapes no weight, so that `init_from` leaves it to the config."""
    return field(default=key.default, metadata={**key.metadata, "of_run": True})


def _sources() -> Any:
    return field(default="", metadata={"sources": True})


def _choice(*choices: str) -> Any:
    return field(default=choices[0], metadata={"choices": choices})


@dataclass(frozen=True)
class DataConfig:
    train: Sources = _sources()
    dev: Sources = _sources()
    test: Sources = _sources()
    unlabelled: Sources = _sources()
    names: str = ""
    format: str = ""
    tag_names: str = ""
    encoding: str = ""
    offsets: str = ""
    text_column: str = ""
    id_column: str = ""
    dev_share: float = _number(0.1, 0.001, 0.5)
    folds: int = _number(0, most=100)
    corpus_dir: str = ""
    split_lists: str = ""


@dataclass(frozen=True)
class LstmConfig:
    kind: str = "lstm"
    vectors: str = MINILM
    freeze_vectors: bool = False
    open_vocabulary: bool = False
    extra_words: int = _number(0, most=10_000_000)
    word_rate: float = _number(0.25, 0.001, 10)
    lowercase: bool = True
    word_size: int = _number(200, 1)
    characters: bool = True
    character_size: int = _number(32, 1)
    character_window: int = _number(10, 1, 256)
    affix_size: int = _number(0)
    affix_rate: float = _number(0.25, 0.001, 10)
    tag_size: int = _number(0)
    hidden_size: int = _number(200, 1)
    layers: int = _number(1, 1)
    input_dropout: float = _of_run(_share(0.4))
    output_dropout: float = _of_run(_share(0.3))
    word_dropout: float = _of_run(_share(0.06))
    rare_word_dropout: float = _of_run(_share(0.5))
    spelling_dropout: float = _of_run(_share(0.0))
    capitals: float = _of_run(_share(0.0))
    neighbour_weight: float = _of_run(_number(0.0, most=10))
    precision: str = _of_run(_choice("auto", "float32", "bfloat16"))


@dataclass(frozen=True)
class TransformerConfig:
    kind: str = "transformer"
    model: str = MINILM
    max_word_pieces: int = _number(32, 2, 256)
    context: int = _number(0, most=512)
    dropout: float = _of_run(_share(0.1))
    frozen_layers: int = _of_run(_number(0, most=1000))
    precision: str = _of_run(_choice("auto", "float32", "bfloat16"))
    rematerialize: bool = _of_run(field(default=False))


@dataclass(frozen=True)
class RbmConfig:
    kind: str = "rbm"
    form: str = _choice("composed", "factored", "printed", "no_chart")
    modification: bool = True
    undersampling: int = _number(0)
    max_span_length: int = _number(0, most=128)
    hidden_size: int = _number(160, 1)
    cell_size: int = _number(24, 1)
    head_weight: float = _number(1.0, most=100)


@dataclass(frozen=True)
class BenscConfig:
    kind: str = "bensc"
    tasks: str = _choice("both", "boundaries", "spans")
    prune_gaps: bool = True
    gap_probability: float = _share(0.1)
    candidate_threshold: float = _share(0.01)
    score: str = _choice("product", "classifier")
    boundary_weight: float = _number(0.5, 0.001, 0.999)
    span_vector: str = _choice("pooling_and_ends", "pooling", "block")
    negatives: str = _choice("candidates", "paper")
    spans_per_word: float = _number(1.0, 0.1, 32)
    hidden_size: int = _number(200, 1)
    dropout: float = _share(0.2)


@dataclass(frozen=True)
class NamedConfig:
    kind: str = "named"
    name_model: str = MINILM
    fixed_labels: bool = False
    max_span_length: int = _number(12, 1, 128)
    hidden_size: int = _number(256, 1)
    lstm_size: int = _number(128, 1)
    labels_per_row: int = _number(128, 2, 4096)
    dropout: float = _share(0.1)


@dataclass(frozen=True)
class BatchConfig:
    slots: int = _number(0)
    rows: int = _number(0)
    row_length: int = _number(0, most=512)


@dataclass(frozen=True)
class TrainConfig:
    epochs: int = _number(0)
    max_steps: int = _number(0)
    learning_rate: float = _number(4e-3, 1e-12, float("inf"))
    encoder_learning_rate: float = _number(0.0, most=float("inf"))
    layer_decay: float = _number(1.0, 0.1, 1)
    schedule: str = _choice("cosine", "linear", "constant")
    warmup: float = _share(0.05)
    weight_decay: float = _number(0.0)
    l2: float = _number(0.0)
    clip_norm: float = _number(5.0)
    average: float = _share(0.0)
    accumulate: int = _number(1, 1)
    shard_parameters: bool = False
    patience: int = _number(-1, -1)
    eval_every: int = _number(0)
    checkpoint_every: int = _number(500, 1)
    log_every: int = _number(50, 1)


@dataclass(frozen=True)
class Config:
    data: DataConfig
    encoder: LstmConfig | TransformerConfig
    head: RbmConfig | BenscConfig | NamedConfig
    batch: BatchConfig
    train: TrainConfig
    seed: int = _number(0)
    overlap: str = _choice("auto", *OVERLAPS)
    preview: str = ""
    init_from: str = ""
    keep_labels: bool = False
    public_data: bool = False
    teacher: Sources = _sources()


# A plug-in's own dataclass may stand in for these.
EncoderConfig = LstmConfig | TransformerConfig
HeadConfig = RbmConfig | BenscConfig | NamedConfig

SPLITS = ("train", "dev", "test")
SOURCES = (*SPLITS, "unlabelled")
# The classes that a section can take, by its `kind`.
SECTIONS: dict[str, dict[str, type]] = {
    "data": {"": DataConfig},
    "encoder": {"lstm": LstmConfig, "transformer": TransformerConfig},
    "head": {"rbm": RbmConfig, "bensc": BenscConfig, "named": NamedConfig},
    "batch": {"": BatchConfig},
    "train": {"": TrainConfig},
}
