"""Boundary Enhanced Neural Span Classification (Tan et al. 2020). See docs/models.md.

head.py           the boundary classifiers (Eqs. 6 and 7), and the losses (Eqs. 8 to 10, 15, 16)
span_vectors.py   the span classifier (Eqs. 11 to 14)
candidates.py     the search for candidates, in static shapes
"""

from nner_jax.nn.heads.bensc.head import BenscHead
