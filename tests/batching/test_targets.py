import numpy as np

from nner_jax import Document
from nner_jax.batching import Labels
from nner_jax.batching.targets import soft_targets
from nner_jax.text.words import split_documents


def test_answers_become_targets_where_they_fit_the_students_words_and_labels():
    documents = [Document("ab cd ef"), Document("gh")]
    answers = [
        [(0, 5, ["A"], 0.9), (0, 5, ["B"], 0.6), (1, 2, ["A"], 1.0), (6, 8, ["other"], 1.0)],
        [(0, 2, ["A"], 0.1), (0, 2, ["B", "other"], 0.3)],
    ]
    targets = soft_targets(split_documents(documents), documents, answers, Labels(("A", "B")))
    expected = [[0, 1, 1, 0.6], [0, 1, 2, 0.4], [3, 3, 2, 0.3]]
    np.testing.assert_allclose(np.transpose(targets[:4]), expected, rtol=1e-5)
