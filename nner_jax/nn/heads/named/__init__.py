"""A head that takes its labels by name: spans are scored against vectors of those names.

head.py       the loss, and the choice of a label for each span
vectors.py    the vectors of spans and of labels
"""

from nner_jax.nn.heads.named.head import NamedHead
