"""Writes en_core_web_lg's word vectors as NumPy arrays. It runs in spaCy's own environment.

PYTHON spacy_vectors.py OUTPUT
"""

import sys

import numpy as np
import spacy

if __name__ == "__main__":
    vocabulary = spacy.load("en_core_web_lg").vocab
    # Its keys are by falling frequency.
    pairs = [(vocabulary.strings[key], row) for key, row in vocabulary.vectors.key2row.items()]
    words, rows = zip(*(pair for pair in pairs if len(pair[0]) < 25), strict=True)
    np.savez(sys.argv[1], words=words, rows=rows, table=vocabulary.vectors.data)
