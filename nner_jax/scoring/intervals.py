"""95% intervals of F1."""

from statistics import NormalDist

import numpy as np
from jaxtyping import Float

RESAMPLES = 1000
_Z = NormalDist().inv_cdf(0.975)
Column = Float[np.ndarray, " groups"]


def f1_intervals(
    correct: Float[np.ndarray, "units groups"], total: Float[np.ndarray, "units groups"]
) -> Float[np.ndarray, "groups 2"]:
    """A percentile bootstrap over the units. `total` counts gold and predicted entities.

    Percentiles alone are too narrow on little data, so they are widened for the number of units
    (as Student's t widens the normal), and to at least `binomial_intervals`.
    """
    least = binomial_intervals(correct.sum(axis=0), total.sum(axis=0))
    units = len(total)
    if units < 2:
        return least
    draws = np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), RESAMPLES)
    totals = draws @ total
    scores = np.where(totals > 0, 2 * (draws @ correct) / np.maximum(totals, 1), least.mean(axis=1))
    student = _Z + (_Z**3 + _Z) / (4 * (units - 1))
    tail = NormalDist().cdf(-student * (units / (units - 1)) ** 0.5)
    low, high = np.quantile(scores, [tail, 1 - tail], axis=0)
    return np.stack([np.minimum(low, least[:, 0]), np.maximum(high, least[:, 1])], axis=1)


def binomial_intervals(correct: Column, total: Column) -> Float[np.ndarray, "groups 2"]:
    """For independent entities: Wilson's interval of the Jaccard index J, as F1 = 2J/(1+J)."""
    trials = total - correct
    centre = correct + _Z**2 / 2
    spread = _Z * np.sqrt(correct * (trials - correct) / np.maximum(trials, 1) + _Z**2 / 4)
    jaccard = np.stack([centre - spread, centre + spread], axis=1) / (trials + _Z**2)[:, None]
    return (2 * jaccard / (1 + jaccard)).clip(0, 1).round(12)
