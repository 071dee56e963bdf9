"""What every encoder must do under every head."""

import json
import shutil

import jax
import numpy as np
import pytest

import nner_jax
from nner_jax.batching import Examples, Rows
from nner_jax.inference.predictor import predict_step
from nner_jax.nn.encoders import ENCODERS
from nner_jax.nn.heads import HEADS
from nner_jax.nn.network import Thresholds
from nner_jax.text.words import split_documents
from tests import helpers
from tests.helpers import documents, keys
from tests.networks import dense, predictor_of
from tests.processes import finish, start


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("encoder", ENCODERS)
def test_contract(encoder, head, corpus, tiny_bert, tmp_path):
    bert = shutil.copytree(tiny_bert, tmp_path / "bert") if encoder == "transformer" else None
    config = helpers.tiny_config(corpus, head, bert, tiny_bert)
    if head == "named":
        config.train.update(max_steps=480, eval_every=480)
    if bert and head == "bensc":
        config.head.span_vector = "block"
    if not bert:
        config.encoder.update(affix_size=4, neighbour_weight=0.01)
    results = nner_jax.train(config, tmp_path / "run")
    shutil.rmtree(tmp_path / "bert", ignore_errors=True)
    folder = shutil.move(tmp_path / "run" / "model", tmp_path / "moved")
    model, gold = nner_jax.load(folder), documents()

    assert keys(model.predict([each.text for each in gold])) == keys(gold)
    assert results["test"]["f1"] > 0.5
    check_a_new_process_without_the_hub(folder, helpers.TEST, results["test"], tmp_path)
    check_that_layout_changes_no_score(predictor_of(model), gold)
    check_extreme_texts(model)


def check_a_new_process_without_the_hub(folder, corpus, report, tmp_path):
    output = tmp_path / "report.json"
    blocked = "import sys\nsys.modules.update(torch=None, transformers=None, huggingface_hub=None)"
    flags = f"--model={folder}", f"--input={corpus}", f"--output={output}"
    finish(start("evaluate", *flags, prelude=blocked))
    needing_the_workdir = {key: report[key] for key in ("leaks", "by_training")}
    assert json.loads(output.read_text()) | needing_the_workdir == report


def check_that_layout_changes_no_score(model, gold):
    examples = Examples(split_documents(gold), model.network.encoder.lexicon)
    length = examples.passages.stop[1] - examples.passages.first[1]

    def scores(rows, row):
        batch = examples.batch(rows)
        static = model.network, model.mesh, rows.width**2 // 2
        spans = jax.jit(predict_step, static_argnums=(0, 1, 2))(
            *static, model.variables, batch, Thresholds.at(1e-30)
        )
        table = dense(spans, rows.width)
        assert all(np.isfinite(array).all() for array in jax.tree.leaves(spans))
        assert not table[batch.segments == 0].any()
        slot = np.flatnonzero(examples.lay_out(rows).passages[row] == 1)[0]
        return np.log(table[row, slot : slot + length, :length] + 1e-12)

    alone, crowded = scores(Rows(32, [[1]]), 0), scores(Rows(96, [[], [0, 1, 2], [3]]), 1)
    np.testing.assert_allclose(alone, crowded, atol=2e-3)


def check_extreme_texts(model):
    texts = ["", " \r\n\u200b", "x" * 5000, "👩\u200d🔬 \ud83d \u0301 東京"]
    found = model.predict(texts, threshold=0.001)
    assert [each.text for each in found] == texts
    assert found[0].entities == found[1].entities == ()
    assert all(e.text == each.text[e.start : e.end] for each in found for e in each.entities)

    # Far past any encoder's window, and with no sentence break.
    (found,) = model.predict("we saw the IL-2 gene in T cells " * 150, threshold=0.001)
    assert len(keys([found])[0]) == len(found.entities)
    assert max(entity.end for entity in found.entities) > 0.95 * len(found.text)
