"""95% intervals of F1, and of a difference in F1."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
from jaxtyping import Float

RESAMPLES = 1000
PAIRED_RESAMPLES = 5000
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
    tail = NormalDist().cdf(-_Z * _widening(units))
    low, high = np.quantile(_resampled(correct, total, RESAMPLES), [tail, 1 - tail], axis=0)
    return np.stack([np.minimum(low, least[:, 0]), np.maximum(high, least[:, 1])], axis=1)


def paired_difference(
    correct: Float[np.ndarray, "units 2"], total: Float[np.ndarray, "units 2"]
) -> dict[str, Any]:
    """The first F1 less the second, with a paired bootstrap's interval and two-sided p-value."""
    ours, theirs = _pooled_f1(correct, total)
    interval = [-1.0, 1.0]
    p_value = 1.0
    if (units := len(total)) > 1:
        differences = _resampled(correct, total, PAIRED_RESAMPLES) @ np.array([1, -1])
        # Both count draws, with one more at either extreme. So p is below 0.05 exactly when the
        # interval leaves out zero, and too few units give the whole range.
        draws = np.sort([-1, *differences, 1])
        widening = _widening(units)
        rank = max(0, math.ceil(NormalDist().cdf(-_Z * widening) * len(draws)) - 1)
        interval = [float(draws[rank]), float(draws[-1 - rank])]
        tail = min((draws <= 0).sum(), (draws >= 0).sum()) / len(draws)
        p_value = min(1.0, 2 * NormalDist().cdf(NormalDist().inv_cdf(tail) / widening))
    return {"difference": float(ours - theirs), "difference_interval": interval, "p_value": p_value}


def binomial_intervals(correct: Column, total: Column) -> Float[np.ndarray, "groups 2"]:
    """For independent entities: Wilson's interval of the Jaccard index J, as F1 = 2J/(1+J)."""
    trials = total - correct
    centre = correct + _Z**2 / 2
    spread = _Z * np.sqrt(correct * (trials - correct) / np.maximum(trials, 1) + _Z**2 / 4)
    jaccard = np.stack([centre - spread, centre + spread], axis=1) / (trials + _Z**2)[:, None]
    return (2 * jaccard / (1 + jaccard)).clip(0, 1).round(12)


def _resampled(
    correct: Float[np.ndarray, "units groups"], total: Float[np.ndarray, "units groups"], count: int
) -> Float[np.ndarray, "count groups"]:
    """F1 on draws of the units. A draw without a group's entities gets the group's whole F1."""
    units = len(total)
    draws = np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), count)
    totals = draws @ total
    f1 = 2 * (draws @ correct) / np.maximum(totals, 1)
    return np.where(totals > 0, f1, _pooled_f1(correct, total))


def _pooled_f1(
    correct: Float[np.ndarray, "units groups"], total: Float[np.ndarray, "units groups"]
) -> Column:
    return 2 * correct.sum(axis=0) / np.maximum(total.sum(axis=0), 1)


def _widening(units: int) -> float:
    student = 1 + (_Z**2 + 1) / (4 * (units - 1))
    return float(student * (units / (units - 1)) ** 0.5)
