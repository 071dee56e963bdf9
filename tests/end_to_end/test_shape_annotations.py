"""Shape annotations hold: every encoder and head is traced with jaxtyping's checks switched on."""

from tests.processes import finish, start

PROGRAM = """
import sys
from jaxtyping import TypeCheckError, install_import_hook
checked = "batching inference nn scoring training.step"
install_import_hook([f"nner_jax.{name}" for name in checked.split()], "beartype.beartype")

import jax, nner_jax, pytest
from nner_jax.config import resolve
from nner_jax.devices.mesh import mesh_of
from nner_jax.nn.heads.spans import legal_spans
from nner_jax.sources.annotations import Annotations
from nner_jax.training.experiment import Experiment
from nner_jax.workflows import preflight
from tests import helpers

with pytest.raises(TypeCheckError):
    legal_spans(jax.numpy.zeros(3, int), 2)
corpus, bert, trained = sys.argv[1:]
for head, model, overrides in [
    ("rbm", None, {"encoder.affix_size": 4, "encoder.tag_size": 4, "encoder.neighbour_weight": 1}),
    ("bensc", None, {"encoder.precision": "bfloat16"}),
    ("rbm", bert, {"head.form": "factored", "head.undersampling": 2}),
    ("rbm", bert, {"head.form": "no_chart"}),
    ("bensc", bert, {}),
    ("bensc", bert, {"head.span_vector": "block"}),
]:
    config = resolve(helpers.tiny_config(corpus, head, model), overrides)
    experiment = Experiment(config, [Annotations(helpers.documents())])
    for _, _, step, arguments in preflight.steps(experiment, mesh_of(jax.devices())):
        step.trace(*arguments)
for folder in (trained, "tests/fixtures/version_1/lstm_rbm"):
    nner_jax.load(folder).predict("The IL-2 gene", parse=True)
sys.exit(nner_jax.evaluate(corpus, trained)["f1"] != 1)
"""


def test_shape_annotations_hold(corpus, tiny_bert, trained):
    finish(start(corpus, tiny_bert, trained, prelude=PROGRAM))
