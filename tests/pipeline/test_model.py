import pandas
import pytest

import nner_jax
from nner_jax import InputError
from nner_jax.storage.card import model_card
from tests.helpers import SENTENCES, document, documents, keys, named


def test_a_trained_folder_has_a_card_without_paths_and_a_copy_keeps_it(trained, tmp_path):
    card = (trained / "model/README.md").read_text()
    assert "| DNA | 100.00 |" in card
    assert ("pytest" in card, "IL-2" in card) == (False, False)
    nner_jax.load(trained).save(tmp_path / "copy")
    assert (tmp_path / "copy/README.md").read_text() == card
    assert r"\<b\>a \[b\]" in model_card(["<b>a\n[b]"], {}, "")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.predict({"text": "a"}), "texts is a dict"),
        (lambda model: model.predict(pandas.DataFrame({"text": ["a"]})), "texts is a DataFrame"),
        (lambda model: model.predict(b"a"), "texts is b'a'"),
        (lambda model: model.stream(None), "texts is None"),
        (lambda model: model.predict([nner_jax.Document(5)]), r"texts\[0\]"),
        (lambda model: model.predict("a", threshold="0.5"), "threshold is '0.5'"),
        (lambda model: model.predict("a", overlap=3), "unknown overlap 3"),
        (lambda model: model.save(None), "None is no path"),
        (lambda model: nner_jax.load(5), "5 is no path"),
        (lambda model: nner_jax.read(None), "source holds None"),
        (lambda model: nner_jax.read("demo:dev", encoding=8), "encoding is 8"),
        (lambda model: nner_jax.evaluate([{"text": "a"}], model), "gold holds"),
        (lambda model: nner_jax.evaluate("demo:dev", 5), "5 is no path"),
        (lambda model: nner_jax.train(None), "config is None"),
        (lambda model: nner_jax.train("demo", overrides=["seed=1"]), "overrides is"),
    ],
)
def test_a_wrong_type_is_an_input_error(trained, call, message):
    with pytest.raises(InputError, match=message):
        call(nner_jax.load(trained))


@pytest.fixture(scope="module")
def model(trained):
    return nner_jax.load(trained / "model")


def test_offsets_count_code_points_of_the_untouched_text(model):
    text = f"👩\u200d🔬 e\u0301\u200b.\r\n\r\n{documents()[0].text}"
    (found,) = model.predict([text])
    assert {("IL-2 gene", "DNA"), ("IL-2", "protein")} <= set(named([found])[0])
    assert all(text[e.start : e.end] == e.text for e in found.entities)


def test_options(model):
    text = documents()[0].text
    assert len(model.predict(text)[0].entities) == 3
    assert len(model.predict(text, overlap="flat")[0].entities) == 2
    assert model.predict(text, threshold=1)[0].entities == ()
    for options in ({"threshold": 1.5}, {"threshold": float("nan")}, {"overlap": "none"}):
        with pytest.raises(InputError, match=next(iter(options))):
            model.predict(text, **options)
    with pytest.raises(InputError, match=r"texts\[1\]"):
        model.predict([text, None])


def test_given_tokens_are_not_split_by_a_prediction(model):
    text = "The IL-2 gene is active in T cells."
    whole = document(
        text, tokens=((0, 3), (4, 13), (14, 16), (17, 23), (24, 26), (27, 34), (34, 35))
    )
    assert named(model.predict(whole)) == [[("IL-2 gene", "DNA"), ("T cells", "cell")]]


def test_streaming_reads_no_further_than_it_must(model):
    def endless():
        while True:
            yield documents(SENTENCES[:1])[0].text + " " * 5000

    assert keys([next(model.stream(endless()))]) == keys(documents())[:1]


def test_a_models_defaults_can_be_set(trained):
    model, text = nner_jax.load(trained), documents()[0].text
    model.overlap = "flat"
    assert len(model.predict(text)[0].entities) == 2
    model.threshold = 1
    assert not model.predict(text)[0].entities
    with pytest.raises(InputError, match="threshold is 80"):
        model.threshold = 80


def test_a_saved_copy_can_have_another_threshold(trained, tmp_path):
    model = nner_jax.load(trained)
    model.save(tmp_path, threshold=1)
    assert (
        nner_jax.load(tmp_path).predict("Tax")[0].entities == () != model.predict("Tax")[0].entities
    )
    with pytest.raises(InputError, match="new or empty folder"):
        model.save(tmp_path)
    with pytest.raises(InputError, match="threshold is 2"):
        model.save(tmp_path / "other", threshold=2)


def test_results_join_back_on_a_frames_index(trained):
    frame = pandas.DataFrame({"text": ["We saw no change.", "Tax"], "year": [1, 2]}, index=[40, 7])
    entities = nner_jax.to_frame(nner_jax.load(trained).predict(frame.text))
    assert entities.join(frame.year, on="id")[["text", "year"]].values.tolist() == [["Tax", 2]]
