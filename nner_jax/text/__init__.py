"""Raw text to words and sentences."""

from nner_jax.text.rules import TextRules
from nner_jax.text.sentences import sentence_breaks
from nner_jax.text.tokeniser import count_words, split_words
from nner_jax.text.words import Words, locate_entities, split_documents
