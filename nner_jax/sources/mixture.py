"""How many steps each source gets, and whose turn each step is."""

import logging
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nner_jax.batching import Examples, Rows
from nner_jax.sources.base import Budget, Sampler

log = logging.getLogger(__name__)


class _Share(NamedTuple):
    sampler: Sampler
    steps: int


class Mixture:
    """Samplers that take turns, in the proportion of their steps."""

    def __init__(
        self, by_budget: Mapping[Budget, Sequence[Sampler]], epochs: int, max_steps: int
    ) -> None:
        """The config's `epochs` and `max_steps` count for the first budget. 0 is no limit."""
        self._shares: list[_Share] = []
        for budget, samplers in by_budget.items():
            if self._shares:
                self._shares += _shares(samplers, budget, epochs=0, max_steps=0)
            else:
                self._shares += _shares(samplers, budget, epochs, max_steps)
        self.steps = sum(share.steps for share in self._shares)
        shown = (f"{share.steps} at {share.sampler.batch_count} a pass" for share in self._shares)
        log.info("Steps for each source: %s", "; ".join(shown))

    def batch(self, step: int) -> tuple[Examples, Rows]:
        """The last sampler's turns are spread evenly, and the others share the rest likewise."""
        total = self.steps
        first, *others = self._shares
        for sampler, steps in reversed(others):
            turns_before = step * steps // total
            if (step + 1) * steps // total > turns_before:
                return sampler.batch(turns_before)
            step -= turns_before
            total -= steps
        return first.sampler.batch(step)


def _shares(
    samplers: Sequence[Sampler], budget: Budget, epochs: int, max_steps: int
) -> list[_Share]:
    per_epoch = sum(sampler.batch_count for sampler in samplers)
    steps = _steps(per_epoch, budget, epochs, max_steps)
    if steps == max_steps:  # Weights add steps, unless the config has set their number.
        passes = steps / sum(sampler.batch_count * sampler.weight for sampler in samplers)
    else:
        passes = steps / per_epoch
    return [
        _Share(sampler, max(1, round(passes * sampler.weight * sampler.batch_count)))
        for sampler in samplers
    ]


def _steps(per_epoch: int, budget: Budget, epochs: int, max_steps: int) -> int:
    """The shorter of the two limits. With neither, small corpora get more epochs."""
    if limits := [limit for limit in (epochs * per_epoch, max_steps) if limit]:
        return min(limits)
    wanted = math.ceil(budget.steps / per_epoch)
    return per_epoch * min(max(wanted, budget.least_epochs), budget.most_epochs)
