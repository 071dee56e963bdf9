import nner_jax
from nner_jax import Document
from nner_jax.formats.lists.listed import ListedName
from nner_jax.names.matching import Names
from nner_jax.sources.common_words import without_common_words
from tests import helpers
from tests.helpers import named
from tests.networks import predictor_of


def test_a_list_trains_a_model_that_finds_unlisted_names(corpus, tmp_path):
    drugs = [f"{stem}mycin" for stem in "ka ne ro stre to va ba cli li spi".split()]
    frames = ["We gave {} to them.", "A dose of {} was enough.", "So {} helps."]
    text = [Document(frame.format(drug)) for frame in frames for drug in drugs]
    (tmp_path / "list.tsv").write_text("".join(f"{drug}\tDrug\n" for drug in drugs[:7]))
    config = helpers.tiny_config("")
    config.data.names, config.data.unlabelled = str(tmp_path / "list.tsv"), text
    changes = {"encoder.rare_word_dropout": 0.5, "encoder.word_dropout": 0.5}
    assert nner_jax.train(config, tmp_path / "run", changes) == {"dev": None, "test": None}
    model = nner_jax.load(tmp_path / "run")
    assert named(model.predict("We gave zemycin to them.")) == [[("zemycin", "Drug")]]
    assert predictor_of(model).abbreviations


def test_a_listed_word_is_doubted_where_it_stands_as_no_name_does():
    drugs = [f"drug{letter}" for letter in "abcdefghij"]
    texts = [f"We gave {drug} daily." for drug in drugs] + ["We gave lead daily."]
    texts += ["It may lead to harm.", "It may come to harm."] * 20
    listed = Names([ListedName(name, "Drug") for name in [*drugs, "lead"]], "test")
    kept = without_common_words(listed.added_to(list(map(Document, texts)), "flat"))
    assert [len(each.entities) for each in kept] == [1] * 11 + [0] * 40
