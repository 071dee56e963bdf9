"""The runs of docs/results.md. A row's name and seed name its workdir."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from benchmarks.running import data
from nner_jax.config.schema import SPLITS

ABLATION_EPOCHS = 2
_FACTORED: dict[str, Any] = {"head.form": "factored"}
_JNLPBA: dict[str, Any] = {f"data.{split}": f"jnlpba:{split}" for split in SPLITS}
_FROM_GENIA = {"init_from": "genia", "train.epochs": 3, "encoder.precision": "bfloat16"}
_FROM_MODERNBERT = {"init_from": "runs/tables/rbm_modernbert_genia-0", "train.max_steps": 150}
_FROM_MODERNBERT |= {"train.encoder_learning_rate": 5e-5, "train.learning_rate": 5e-4}
_ON_BERT = {"encoder.model": "google-bert/bert-base-cased", "encoder.precision": "bfloat16"}
_LONGER_AND_AVERAGED = {"train.epochs": 3, "train.average": 0.997}
_FROZEN: dict[str, Any] = {
    "encoder.frozen_layers": 12,
    "encoder.precision": "float32",
    "train.average": 0.995,
}


class Row(NamedTuple):
    name: str
    config: str
    overrides: Mapping[str, Any]
    seeds: int = 1


class Table(NamedTuple):
    columns: Mapping[str, str]  # From each heading to its place in a run's outcome.
    rows: Sequence[Row]


def _whole(config: str, seeds: int = 1) -> Row:
    return Row(config, config, {}, seeds)


def _rbm(name: str, overrides: Mapping[str, Any]) -> Row:
    return Row(name, "rbm_genia", {**_FACTORED, "train.epochs": ABLATION_EPOCHS, **overrides})


def _bensc(name: str, overrides: Mapping[str, Any]) -> Row:
    return Row(name, "bensc_lstm_genia", {"train.epochs": ABLATION_EPOCHS, **overrides})


def _scores(split: str) -> dict[str, str]:
    fields = {"P": "precision", "R": "recall", "F1": "f1"}
    return {f"{split.title()} {name}": f"{split}.{field}" for name, field in fields.items()}


_FINAL = {"Dev F1": "dev.f1", **_scores("test"), "Minutes": "minutes", "GB": "gigabytes"}
_NESTING = {"Nested F1": "test.by_nesting.nested.f1", "Heads": "test.heads.several_words.accuracy"}
_BOUNDARIES = {
    "Start F1": "dev.start.f1",
    "End F1": "dev.end.f1",
    "Candidates": "dev.candidates_per_sentence",
}
_TAGGED = {f"data.{split}": data(f"genia-pos/{split}.data") for split in SPLITS}

TABLES = {
    "genia": Table(_FINAL, [_whole("bensc_lstm_genia", 3)]),
    "papers": Table(_FINAL, [_whole("rbm_genia_paper"), _whole("bensc_lstm_genia_paper")]),
    "recursion": Table(
        _FINAL | _NESTING,
        [
            _whole("rbm_genia", 3),
            _whole("rbm_genia_pretrained", 3),
            Row("no_chart_genia", "rbm_genia_pretrained", {"head.form": "no_chart"}),
            _whole("rbm_gum", 3),
            Row("no_chart_gum", "rbm_gum", {"head.form": "no_chart"}, seeds=3),
            Row("no_heads_gum", "rbm_gum", {"head.head_weight": 0}, seeds=3),
            _whole("bensc_lstm_gum"),
        ],
    ),
    "transformers": Table(
        _FINAL | _NESTING,
        [
            _whole("bensc_minilm_genia"),
            _whole("bensc_bert_genia"),
            _whole("bensc_modernbert_genia"),
            Row("bert_with_context", "bensc_modernbert_genia", _ON_BERT),
            _whole("rbm_minilm_genia"),
            _whole("rbm_modernbert_genia"),
            Row("three_epochs", "rbm_modernbert_genia", _LONGER_AND_AVERAGED),
        ],
    ),
    "frozen": Table(
        _FINAL | _NESTING,
        [
            Row("frozen_rbm", "rbm_modernbert_genia", _FROZEN),
            Row("frozen_bensc", "bensc_modernbert_genia", _FROZEN),
        ],
    ),
    "corpora": Table(
        _FINAL,
        [
            _whole("rbm_jnlpba"),
            Row("started_jnlpba", "rbm_genia_pretrained", _JNLPBA | _FROM_GENIA),
            Row("modernbert_jnlpba", "rbm_modernbert_genia", _JNLPBA | _FROM_MODERNBERT),
            Row("one_epoch_jnlpba", "rbm_modernbert_genia", _JNLPBA | {"train.epochs": 1}),
            _whole("rbm_litbank"),
            _whole("bensc_lstm_litbank"),
        ],
    ),
    "rbm": Table(
        _scores("dev") | {"Threshold": "dev.threshold"},
        [
            _rbm("rbm", {}),
            _rbm("no_modification", {"head.modification": False}),
            _rbm("no_vectors", {"encoder.vectors": ""}),
            _rbm("no_characters", {"encoder.characters": False, "encoder.affix_size": 0}),
            _rbm("no_chart", {"head.form": "no_chart"}),
            _rbm("printed", {"head.form": "printed", "head.undersampling": 25}),
            *(_rbm(f"undersampling_{rate}", {"head.undersampling": rate}) for rate in (5, 25, 60)),
        ],
    ),
    "bensc": Table(
        _scores("dev") | _BOUNDARIES,
        [
            _bensc("bensc", {}),
            _bensc("boundaries_only", {"head.tasks": "boundaries"}),
            _bensc("spans_only", {"head.tasks": "spans"}),
            _bensc("classifier_score", {"head.score": "classifier"}),
            _bensc("no_gap_pruning", {"head.prune_gaps": False}),
        ],
    ),
    "tags": Table(
        _scores("dev"),
        [_bensc("tags", _TAGGED | {"encoder.tag_size": 50}), _bensc("no_tags", _TAGGED)],
    ),
}
