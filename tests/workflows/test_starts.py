import json

import pytest

import nner_jax
from nner_jax import Document
from nner_jax.config.loading import resolve
from nner_jax.sources.splits import Splits
from nner_jax.workflows.starts import suitable_start
from tests.helpers import documents


@pytest.mark.parametrize(
    ("text", "overrides", "start"),
    [
        ("Patients given the drug showed reduced blood cell counts.", {}, "biomedical"),
        ("She walked to the village and met her uncle at the inn.", {}, "english"),
        ("Вчера в Москве открылась новая станция метро возле университета.", {}, ""),
        (
            "Am Montag war die Strecke zwischen Hamburg und Bremen für drei Stunden gesperrt.",
            {},
            "english",
        ),
        ("She walked to the village.", {"encoder.vectors": "mine.vec"}, ""),
        ("She walked to the village.", {"encoder.input_dropout": 0.1}, "english"),
    ],
)
def test_the_start_suits_the_text_and_overrides_no_key(text, overrides, start):
    splits = Splits([Document(text)] * 20_000, [], [])
    assert suitable_start(resolve("custom", overrides), splits) == start


def test_the_start_is_recorded_and_gives_its_span_limit(tmp_path, caplog):
    notes = documents(
        [f"The mayor met [P Ann] in room {number} of the hall." for number in range(5000)]
    )
    for _ in range(2):
        with caplog.at_level("INFO", "nner_jax"):
            results = nner_jax.train(
                "custom", tmp_path, {"data.train": notes, "train.max_steps": 1}
            )
    assert caplog.text.count("init_from=auto starts from english") == 1
    assert json.loads((tmp_path / "run.json").read_text())["config"]["init_from"] == "english"
    assert results["dev"]["max_span_length"] == 10
