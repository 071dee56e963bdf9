import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from nner_jax.nn.heads.spans import span_loss
from tests.networks import random_targets


@pytest.mark.parametrize("seed", range(3))
def test_the_loss_is_the_likelihood_of_what_is_marked(seed):
    random, (rows, width, labels) = np.random.default_rng(seed), (2, 5, 3)
    unmarked = random.choice([0, 0.7, 1], (rows, width, 2, labels)).astype(np.float32)
    targets = random_targets(random, rows, width, labels)._replace(unmarked=unmarked)
    chances = random.dirichlet(np.ones(1 + labels), (rows, width, width))
    legal = np.broadcast_to(np.add.outer(range(width), range(width)) < width, chances.shape[:3])
    expected = 0
    for row, first, extra in np.argwhere(legal):
        own = chances[row, first, extra]
        listed = [x for x in zip(*(column[row] for column in targets[:4]), strict=True) if x[3]]
        inside = any(a <= first and first + extra <= b for a, b, *_ in listed)
        here = [(y, weight) for a, b, y, weight in listed if (a, b) == (first, first + extra)]
        unlisted = own[0] + own[1:] @ unmarked[row, first, int(inside)]
        expected -= sum(weight * math.log(own[y]) for y, weight in here)
        expected -= (1 - sum(weight for _, weight in here)) * math.log(unlisted)
    loss = span_loss(jnp.log(chances), jax.tree.map(jnp.asarray, targets), jnp.asarray(legal))
    assert loss == pytest.approx(expected, rel=1e-4)
