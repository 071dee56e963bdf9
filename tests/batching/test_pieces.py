"""What a transformer is shown: the tokeniser's own pieces, and neighbouring sentences."""

import dataclasses
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from nner_jax import Document
from nner_jax.batching import Examples, Rows
from nner_jax.batching.pieces import Pieces
from nner_jax.text import TextRules
from nner_jax.text.words import split_documents
from tests.helpers import document

TEXT = "IL-2 (p<0.05). binds né 東京 ((x)). it's"


def trained_on_text(splitter):
    tokenizer = Tokenizer(models.BPE(unk_token="?"))
    tokenizer.pre_tokenizer = splitter
    tokenizer.post_processor = processors.ByteLevel(trim_offsets=True)
    special = ["<s>", "</s>", "?"]
    trainer = trainers.BpeTrainer(vocab_size=45, special_tokens=special, show_progress=False)
    tokenizer.train_from_iterator([TEXT, "). ). ). -2 -2"], trainer)
    return Pieces(tokenizer, 0, 1, 2, 512, 256, 0, from_text=True)


LEXICONS = {
    "like RoBERTa": trained_on_text(pre_tokenizers.ByteLevel(add_prefix_space=False)),
    "like XLM-R": trained_on_text(pre_tokenizers.Metaspace()),
}


def whole(text):
    return Document(text, sentences=((0, len(text)),))


def shown(lexicon, documents):
    examples = Examples(split_documents(documents, TextRules(layout=False)), lexicon)
    return examples, examples.batch(Rows(256, [list(range(len(examples.passages.first)))]))


@pytest.mark.parametrize("name", LEXICONS)
@given(
    st.lists(st.sampled_from([*TEXT.split(), "-", ").", "2"]), min_size=1, max_size=8), st.data()
)
def test_pieces_are_those_of_the_text_and_a_word_has_all_that_touch_it(name, parts, data):
    text = "".join(data.draw(st.sampled_from(["", " "])) + part for part in parts).strip()
    expected = LEXICONS[name].tokenizer.encode(text)
    examples, batch = shown(LEXICONS[name], [whole(text)])
    assert batch.inputs["pieces"][batch.inputs["segments"] > 0].tolist() == [0, *expected.ids, 1]
    for word, span in enumerate(zip(examples.words.starts, examples.words.ends, strict=True)):
        own = range(batch.inputs["first_pieces"][0, word], batch.inputs["stop_pieces"][0, word])
        for slot, (start, end) in enumerate(expected.offsets, start=1):
            if text[start:end].strip():
                assert (slot in own) == (start < span[1] and end > span[0])


def test_an_old_model_splits_each_word_alone():
    lexicon = dataclasses.replace(LEXICONS["like RoBERTa"], from_text=False)
    tight, spaced = (shown(lexicon, [whole(x)])[1].inputs for x in ("IL-2", "IL - 2"))
    np.testing.assert_equal(tight, spaced)


def test_context_joins_sentences_of_one_document_and_no_span_crosses_them():
    lexicon = dataclasses.replace(LEXICONS["like XLM-R"], context=24)
    sentences = tuple((at, at + 1) for at in range(0, 60, 2))
    documents = [document("x " * 30, (0, 3, "A"), sentences=sentences), Document("x")]
    examples, batch = shown(lexicon, documents)
    assert examples.passages.slots.max() <= 24
    assert 2 < len(examples.passages.first) < 6
    assert examples.passages.first[-1] == 30
    assert batch.segments[batch.segments > 0].tolist() == list(range(1, 32))
    assert batch.inputs["segments"].max() == len(examples.passages.first)


def test_a_special_token_in_the_text_is_text_also_in_a_worker():
    lexicon = trained_on_text(pre_tokenizers.ByteLevel(add_prefix_space=False))
    for copy in (lexicon, pickle.loads(pickle.dumps(lexicon))):
        _, batch = shown(copy, [whole("a </s> b")])
        assert (batch.inputs["pieces"] == 1).sum() == 1
