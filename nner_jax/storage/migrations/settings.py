"""The config keys that each version lacked, with the values that it behaved by.

A model's description and a run's config both hold such settings. Keys are grouped by their
section, or by its `kind` where it has one. "" is the top level.
"""

from collections.abc import Mapping

from nner_jax.config.settings import Settings

Lacked = Mapping[str, Mapping[str, object]]

LACKED_BY_1: Lacked = {
    "": {"init_from": "", "keep_labels": False, "teacher": ""},
    "data": {"folds": 0, "id_column": "", "text_column": "", "unlabelled": ""},
    "lstm": {"affix_rate": 0.25, "extra_words": 0},
    "transformer": {"context": 0, "max_word_pieces": 32},
    "rbm": {"cell_size": 24, "form": "factored", "head_weight": 1.0},
    "bensc": {"candidate_threshold": 0.01, "gap_probability": 0.1, "score": "product"},
    "train": {"layer_decay": 1.0, "patience": 5},
}
LACKED_BY_2: Lacked = {
    "data": {"names": ""},
    "lstm": {"capitals": 0.0, "open_vocabulary": False, "spelling_dropout": 0.0},
}
LACKED_BY_3: Lacked = {
    "": {"public_data": True},
    "batch": {"slots": 1024},
    "lstm": {"precision": "float32"},
    "transformer": {"frozen_layers": 0, "precision": "float32"},
}


def with_sections_completed(settings: Settings, lacked: Lacked) -> Settings:
    """A copy in which each section has the keys that it lacked. A plug-in's stays as it is."""
    completed = dict(settings)
    for name in ("data", "encoder", "head", "batch", "train"):
        if section := settings.get(name):
            completed[name] = {**lacked.get(section.get("kind", name), {}), **section}
    return completed


def completed_config(config: Settings, lacked: Lacked) -> Settings:
    return {**lacked.get("", {}), **with_sections_completed(config, lacked)}
