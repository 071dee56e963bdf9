"""The Recursively Binary Modification model (Li et al. 2020). docs/models.md explains each form.

paper.py          the paper's model: word types (Eq. 4) and the matrix A (Eq. 6)
chart.py          its dynamic programme over sub-spans (Eqs. 8 to 11)
head.py           what all forms share: the loss (Eq. 12), and undersampling
span_network.py   the evidence that a span is an entity, which the paper lacks
composed.py       the default form, whose cells carry vectors and head words
composition.py    its recursion
derivations.py    the best binary tree of each span, for `--parse`
"""

from nner_jax.nn.heads.rbm.composed import ComposedRbm
from nner_jax.nn.heads.rbm.head import RbmHead
from nner_jax.nn.heads.rbm.paper import FactoredRbm, PrintedRbm

FORMS: dict[str, type[RbmHead]] = {
    "composed": ComposedRbm,
    "factored": FactoredRbm,
    "printed": PrintedRbm,
    "no_chart": RbmHead,
}
