import json
import os
import re
import shutil
import sys

import jax
import numpy as np
import pytest
from flax.traverse_util import unflatten_dict

from nner_jax import Document, InputError
from nner_jax.batching import Examples, Rows
from nner_jax.config import TransformerConfig
from nner_jax.devices.platform import Platform
from nner_jax.nn.encoders.transformer import TransformerEncoder
from nner_jax.nn.layers.dropout import HASHED, Dropout
from nner_jax.nn.layers.products import half_product
from nner_jax.nn.pretrained.hub_model import HubModel
from nner_jax.text.words import split_documents
from tests.helpers import PIECES

TEXTS = ["The IL-2 gene binds kinases (p<0.05).", "cell", 'No, it isn\'t "Texas"-based in 東京']


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def old(tiny_bert, tmp_path):
    return shutil.copytree(tiny_bert, tmp_path / "old")


def assert_equal_to_pytorch(torch, name, oracle, sentences):
    checkpoint = HubModel(str(name))
    params = {"params": unflatten_dict(checkpoint.weights(), sep="/")}
    run = jax.jit(
        TransformerEncoder(TransformerConfig(), None, checkpoint.architecture)
        .network(Platform(), parent=None)
        .apply
    )
    with torch.no_grad():
        expected = [oracle.eval()(torch.tensor([ids]))[0][0].numpy() for ids in sentences]
    packed = [
        np.pad(np.concatenate(column), (0, 3))[None]
        for column in (
            sentences,
            [np.arange(len(ids)) for ids in sentences],
            [np.full(len(ids), number) for number, ids in enumerate(sentences, start=1)],
        )
    ]
    np.testing.assert_allclose(run(params, *packed)[0, :-3], np.concatenate(expected), 1e-4, 2e-4)
    alone = [column[:, : len(sentences[0])] for column in packed]
    np.testing.assert_allclose(run(params, *alone)[0], expected[0], 1e-4, 2e-4)


MODERN = {"num_hidden_layers": 4, "local_attention": 6, "pad_token_id": 0, "local_rope_theta": 9.0}


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        *((family, {}) for family in ("bert", "roberta", "xlm-roberta", "distilbert")),
        ("modernbert", MODERN),
        ("modernbert", MODERN | {"norm_bias": True, "attention_bias": True, "mlp_bias": True}),
    ],
)
def test_tiny_models_in_shards_equal_pytorch(torch, family, settings, tmp_path):
    import transformers

    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 30}
    sizes["hidden_dim" if family == "distilbert" else "intermediate_size"] = 20
    config = transformers.AutoConfig.for_model(
        family, max_position_embeddings=14, **sizes | settings
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForMaskedLM.from_config(config)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    model.save_pretrained(tmp_path, max_shard_size=4000)
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    sentences = [list(range(3, 15)), [7], [20, 4, 9]]
    assert_equal_to_pytorch(torch, tmp_path, model.base_model, sentences)


@pytest.mark.hub
@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        "google-bert/bert-base-cased",
        "FacebookAI/roberta-base",
        "FacebookAI/xlm-roberta-base",
        "distilbert/distilbert-base-uncased",
        "answerdotai/ModernBERT-base",
    ],
)
def test_real_checkpoints_equal_pytorch(torch, name):
    import transformers

    sentences = transformers.AutoTokenizer.from_pretrained(name)(TEXTS)["input_ids"]
    examples = Examples(split_documents(list(map(Document, TEXTS))), HubModel(name).lexicon())
    inputs = examples.batch(Rows(96, [[0, 1, 2]])).inputs
    assert [inputs["pieces"][inputs["segments"] == n].tolist() for n in (1, 2, 3)] == sentences
    assert_equal_to_pytorch(torch, name, transformers.AutoModel.from_pretrained(name), sentences)


def test_an_old_checkpoint_with_only_a_pytorch_file(torch, old, tiny_bert):
    import safetensors.torch

    torch.save(safetensors.torch.load_file(old / "model.safetensors"), old / "pytorch_model.bin")
    (old / "model.safetensors").unlink()
    np.testing.assert_equal(HubModel(str(old)).weights(), HubModel(str(tiny_bert)).weights())


def test_code_in_a_pytorch_file_is_refused_and_not_run(torch, old):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(old / "ran"),)

    torch.save({"weight": Payload()}, old / "pytorch_model.bin")
    (old / "model.safetensors").unlink()
    with pytest.raises(InputError, match="more than tensors"):
        HubModel(str(old)).weights()
    assert not (old / "ran").exists()


def test_without_pytorch_the_message_says_how_to_convert(old, monkeypatch):
    (old / "model.safetensors").rename(old / "pytorch_model.bin")
    checkpoint = HubModel(str(old))
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match="save_pretrained"):
        checkpoint.weights()


def test_the_case_of_a_bare_vocabulary_is_inferred(old):
    def pieces():
        return HubModel(str(old)).lexicon().tokenizer.encode("Gene").tokens[1:-1]

    assert pieces() == ["gene"]
    (old / "vocab.txt").write_text("\n".join(PIECES).replace("cell", "Gene").replace("the", "The"))
    assert pieces() == ["Gene"]
    HubModel(str(old)).lexicon().tokenizer.save(str(old / "tokenizer.json"))
    (old / "vocab.txt").unlink()
    assert pieces() == ["Gene"]
    (old / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    assert pieces() != ["Gene"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_type": "gpt2"}, "architecture gpt2 is not supported"),
        ({"architectures": ["AlbertForMaskedLM"]}, "AlbertForMaskedLM is not supported"),
        ({"position_embedding_type": "relative_key"}, "relative_key"),
        ({"num_hidden_layers": 2}, "encoder.layer.1"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(old, settings, message):
    (old / "config.json").write_text(
        json.dumps(json.loads((old / "config.json").read_text()) | settings)
    )
    with pytest.raises(InputError, match=message):
        HubModel(str(old)).weights()


def test_a_word_is_the_mean_of_its_pieces_however_many(tiny_bert):
    # The accent alone has no piece in an uncased vocabulary; the last word has 90.
    words = split_documents(
        [Document("ab \u200b\u0301 gene", sentences=((0, 10),)), Document("a" * 90)]
    )
    encoder, arrays = TransformerEncoder.create(TransformerConfig(model=str(tiny_bert)), words)
    variables = unflatten_dict(arrays, sep="/")
    batch = Examples(words, encoder.lexicon).batch(Rows(40, [[0, 1]]))
    tokens = [PIECES[piece] for piece in batch.inputs["pieces"][0, :9]]
    assert tokens == ["[CLS]", "a", "##b", "[UNK]", "gene", "[SEP]", "[CLS]", "a", "##a"]
    inputs = [batch.inputs[name] for name in ("pieces", "positions", "segments")]
    batch, network = batch._replace(platform=Platform()), encoder.network(Platform(), parent=None)
    states = network.apply({"params": variables["params"]["bert"]}, *inputs)[0]
    vectors = encoder.apply(variables, batch, False)[0]
    expected = [states[1:3].mean(axis=0), states[3], states[4], states[7:29].mean(axis=0)]
    np.testing.assert_allclose(vectors[np.array([0, 1, 2, 6])], expected, atol=1e-5)

    halved = encoder.apply(variables, batch._replace(platform=Platform(half=True)), False)
    assert halved.dtype == np.float32
    assert 0 < np.abs(halved[0] - vectors).max() < 0.1


def test_dropout_keeps_its_rate_and_the_mean_and_has_no_pattern():
    values = Dropout(0.25).apply({}, np.ones((8, 256, 101)), rngs={HASHED: jax.random.key(0)})
    assert (values == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert values.mean() == pytest.approx(1, abs=0.02)
    between_channels = np.corrcoef(np.reshape(values, (-1, 101)).T) - np.eye(101)
    assert np.abs(between_channels).max() < 0.11  # Five standard deviations.


def test_half_products_and_their_gradients_are_near_the_exact_ones():
    arrays = [np.random.default_rng(0).normal(size=x).astype("f") for x in ((2, 5, 8), (8, 3))]
    half, exact = (
        jax.value_and_grad(lambda x, y, f=f: (f(x, y) ** 2).sum(), (0, 1))
        for f in (half_product, jax.numpy.matmul)
    )
    for ours, right in zip(*(jax.tree.leaves(f(*arrays)) for f in (half, exact)), strict=True):
        np.testing.assert_allclose(ours, right, atol=0.01 * np.abs(right).max())
    products = [
        line for line in jax.jit(half).lower(*arrays).as_text().split("\n") if "dot_" in line
    ]
    assert len(products) == 3
    assert all(re.search(r"bf16>, tensor<\w+bf16>\) -> tensor<\w+xf32>", x) for x in products)
