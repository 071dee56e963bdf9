"""The steps by which the content of a model.json reaches each next version."""

from nner_jax.config.settings import Settings
from nner_jax.storage.migrations.settings import (
    LACKED_BY_1,
    LACKED_BY_2,
    LACKED_BY_3,
    with_sections_completed,
)


def version_1_to_2(description: Settings) -> Settings:
    description = with_sections_completed(description, LACKED_BY_1)
    lacked: Settings = {"combinations": [], "kept": 0, "packages": {}, "text": {}}
    return lacked | description


def version_2_to_3(description: Settings) -> Settings:
    description = with_sections_completed(description, LACKED_BY_2)
    return {"abbreviations": False} | description


def version_3_to_4(description: Settings) -> Settings:
    """Version 4 states every text rule, and all that a transformer's lexicon holds."""
    description = with_sections_completed(description, LACKED_BY_3)
    unstated_rules = {
        "fold": False,
        "skip_emoji": False,
        "skip_markup": False,
        "letter_ends": False,
        "layout": True,
        "whole_urls": True,
        "scripts": [],
        "language": "",
        "only_english": False,
        "raised_citations": False,
    }
    lexicon = description["lexicon"]
    if description["encoder"]["kind"] == "transformer":
        pieces = {"from_text": False} | lexicon["pieces"]
        lexicon = {"network": "bert", "commit": ""} | lexicon | {"pieces": pieces}
    text = unstated_rules | description["text"]
    return description | {"text": text, "lexicon": lexicon}


STEPS = (version_1_to_2, version_2_to_3, version_3_to_4)
