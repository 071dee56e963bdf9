"""The steps by which the content of a run.json reaches each next version.

"rules" lists the ways in which a run differs from a new one. See `storage.rules.Rules`.
"""

import re

from nner_jax.config.settings import Settings
from nner_jax.storage.migrations.settings import (
    LACKED_BY_1,
    LACKED_BY_2,
    LACKED_BY_3,
    Lacked,
    completed_config,
)


def version_1_to_2(record: Settings) -> Settings:
    rules = {"stable_split": False, "combinations": False, "heads": False, "text": False}
    return _step(record, LACKED_BY_1, rules)


def version_2_to_3(record: Settings) -> Settings:
    return _step(record, LACKED_BY_2, {"layout": False})


def version_3_to_4(record: Settings) -> Settings:
    """Version 4 keeps the fingerprints of models apart from those of data."""
    corpus = dict(record["corpus"])
    initial_model = corpus.pop("init_from", "").split()[1:]
    # The teachers' fingerprints, and straight after them that of any files of predictions.
    teacher = corpus.pop("teacher", "")
    models = re.match(r"(sha256( [0-9a-f]{16})+)?", teacher)
    assert models
    if predictions := teacher[models.end() :]:
        corpus["predictions"] = predictions
    changed = ["same_release", "text_by_share", "span_floor", "guarded_splits"]
    return _step(record, LACKED_BY_3, dict.fromkeys(changed, False)) | {
        "command": record.get("command", {}),
        "corpus": corpus,
        "models": {"init_from": initial_model, "teacher": models[0].split()[1:]},
    }


def _step(record: Settings, lacked: Lacked, rules: Settings) -> Settings:
    config = completed_config(record["config"], lacked)
    return record | {"config": config, "rules": record.get("rules", {}) | rules}


STEPS = (version_1_to_2, version_2_to_3, version_3_to_4)
