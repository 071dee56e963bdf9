import jax
import numpy as np
import pytest
from jax.test_util import check_grads

from nner_jax.batching.batches import Examples
from nner_jax.batching.packing import Rows
from nner_jax.config.schema import LstmConfig
from nner_jax.core.document import Document
from nner_jax.devices.platform import Platform
from nner_jax.nn.encoders.lstm import LstmEncoder
from nner_jax.nn.encoders.neighbours import CLASSES, neighbours
from nner_jax.nn.layers.recurrence import BiLstm
from nner_jax.text.words import split_documents


def test_the_written_gradient_passes_a_numerical_check():
    segments = np.array([[1, 1, 2, 2, 2], [1, 2, 2, 2, 0]])
    inputs = np.random.default_rng(0).normal(size=(2, 5, 4))
    with jax.enable_x64():
        variables = BiLstm(4, 3).init(jax.random.key(0), inputs, segments)
        run = jax.jit(lambda variables, inputs: BiLstm(4, 3).apply(variables, inputs, segments))
        check_grads(run, (variables, inputs), order=1, modes=["rev"])


@pytest.mark.parametrize(("rows", "width", "size"), [(2, 5, 3), (8, 8, 32)])
def test_half_products_stay_near_the_exact_outputs_and_gradients(rows, width, size):
    segments = np.tile(1 + np.arange(width) // 3, (rows, 1))
    inputs = np.random.default_rng(0).normal(size=(rows, width, size)).astype(np.float32)
    variables = BiLstm(size, size).init(jax.random.key(0), inputs, segments)

    def results(half):
        def loss(*arguments):
            layer = BiLstm(size, size, Platform(exact=not half, half=half))
            return (layer.apply(*arguments, segments) ** 2).sum()

        return jax.tree.leaves(jax.jit(jax.value_and_grad(loss, (0, 1)))(variables, inputs))

    for half, exact in zip(results(True), results(False), strict=True):
        assert 0 < np.abs(half - exact).max() < 0.03 * np.abs(exact).max()


def test_eight_bits_stay_near_the_exact_outputs():
    segments = np.tile(1 + np.arange(24) // 9, (3, 1))
    inputs = np.random.default_rng(0).normal(size=(3, 24, 8)).astype(np.float32)
    exact, variables = BiLstm(8, 32).init_with_output(jax.random.key(0), inputs, segments)
    predicted = BiLstm(8, 32, Platform(coarse=True)).apply(variables, inputs, segments)
    assert 0 < np.abs(predicted - exact).max() < 0.01


def test_packed_sentences_equal_pytorch_on_each_alone():
    torch = pytest.importorskip("torch")
    segments = np.array([[1, 1, 1, 2, 3, 3, 0]])
    inputs = np.random.default_rng(0).normal(size=(1, 7, 4)).astype(np.float32)
    ours, variables = BiLstm(4, 3).init_with_output(jax.random.key(0), inputs, segments)
    oracle = torch.nn.LSTM(4, 3, batch_first=True, bidirectional=True)
    state = {}
    for name, suffix in [("forward", "l0"), ("backward", "l0_reverse")]:
        kernel, bias = (np.array(variables["params"][name][part]) for part in ("kernel", "bias"))
        state |= {f"weight_ih_{suffix}": kernel[:4].T, f"weight_hh_{suffix}": kernel[4:].T}
        state |= {f"bias_ih_{suffix}": bias, f"bias_hh_{suffix}": 0 * bias}
    oracle.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
    for sentence in (slice(0, 3), slice(3, 4), slice(4, 6)):
        expected = oracle(torch.tensor(inputs[:, sentence]))[0].detach().numpy()
        np.testing.assert_allclose(ours[:, sentence], expected, atol=1e-5)


def test_neighbours_stop_at_a_passage_edge_and_share_a_class_when_rare():
    edge = CLASSES - 1
    after, before = neighbours(np.array([[5, edge, 7, 8, 9, 5]]), np.array([[1, 1, 1, 2, 2, 0]]))
    assert after[0, :5].tolist() == [0, 7, edge, 9, edge]
    assert before[0, :5].tolist() == [edge, 5, 0, edge, 8]


def test_a_batch_holds_only_what_the_encoder_reads():
    words = split_documents([Document("a b")])
    encoder, _ = LstmEncoder.create(LstmConfig(vectors="", characters=False, tag_size=2), words)
    for built in (encoder, LstmEncoder.from_json(encoder.config, encoder.to_json())):
        assert set(Examples(words, built.lexicon).batch(Rows(4, [[0]])).inputs) == {"words", "tags"}
