import pytest

from nner_jax import Document
from nner_jax.text import TextRules
from nner_jax.text.language import is_foreign, language_of
from nner_jax.text.sentences import sentence_starts

GERMAN = "Am Montag war die Strecke zwischen Hamburg und Bremen für drei Stunden gesperrt."


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (GERMAN, "de"),
        ("Le maire de la ville a ouvert une école près du port, et les enfants sont ravis.", "fr"),
        ("Вчера в Москве открылась новая станция метро возле университета.", "ru"),
        ("北京大学位于北京市海淀区，是中国最早的国立大学，有很多学生在那里读书和工作。", "zh"),
        ("The line between Hamburg and Bremen was closed.", "en"),
    ],
)
def test_a_plain_case(text, language):
    assert language_of(text) == language_of(f"{text} " * 2000) == language


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Guten Tag, Herr Schmidt.",
        "Ludwig van Beethoven, Leonardo da Vinci, Miguel de Cervantes, Otto von Bismarck",
        "lidocaine, procaine, bupivacaine, ropivacaine, tetracaine, benzocaine, prilocaine",
        "IL-2 p50 p65 c-fos c-jun NF-kappaB mRNA in vitro de novo",
        f"He wrote to us that the line was closed, and this is what he said: {GERMAN}",
    ],
)
def test_a_short_or_doubtful_text_is_not_foreign(text):
    assert not is_foreign(text)


def test_german_text_gets_german_sentences():
    text = "Am 3. Mai kam Hr. Weber bzw. Frau Ott. Sie fuhren 2019. Dann kam der BMW. Er war rot."
    rules = TextRules.of([Document(GERMAN)])
    beginnings = [text[start:].split()[0] for start in sentence_starts(text, rules)]
    assert beginnings == ["Sie", "Dann", "Er"]
    assert len(sentence_starts("We were 3. Mai came too.", TextRules.of([]))) == 1
