"""Divides the steps of a run among its courses."""

import dataclasses
import logging
import math
from collections.abc import Mapping, Sequence

import numpy as np

from nner_jax.batching import Examples, Rows
from nner_jax.config import TrainConfig
from nner_jax.training.sources import Course, Pace

log = logging.getLogger(__name__)


class Timetable:
    """Courses take turns, in the proportion of their steps."""

    def __init__(self, by_pace: Mapping[Pace, Sequence[Course]], train: TrainConfig) -> None:
        """The limits of `train` count for the first pace."""
        self._shares: list[tuple[Course, int]] = []
        for pace, courses in by_pace.items():
            per_epoch = sum(course.batch_count for course in courses)
            drawn = sum(course.batch_count * course.weight for course in courses)
            steps = _steps(train, per_epoch, pace)
            # Weights add steps, unless the config has set their number.
            epochs = steps / (drawn if steps == train.max_steps else per_epoch)
            self._shares += [(x, max(1, round(epochs * x.weight * x.batch_count))) for x in courses]
            train = dataclasses.replace(train, epochs=0, max_steps=0)
        self.steps = sum(steps for _, steps in self._shares)
        shares = (f"{steps} at {course.batch_count} a pass" for course, steps in self._shares)
        log.info("Steps for each source: %s", "; ".join(shares))

    def batch(self, step: int) -> tuple[Examples, Rows]:
        total = self.steps
        for course, steps in self._shares[:0:-1]:
            before, after = (each * steps // total for each in (step, step + 1))
            if after > before:
                return course.batch(before)
            step, total = step - before, total - steps
        return self._shares[0][0].batch(step)


def _steps(train: TrainConfig, per_epoch: int, pace: Pace) -> int:
    """The shorter of the two limits. With neither, small corpora get more epochs."""
    limits = [limit for limit in (train.epochs * per_epoch, train.max_steps) if limit]
    epochs = np.clip(math.ceil(pace.steps / per_epoch), pace.least_epochs, pace.most_epochs)
    return min(limits, default=per_epoch * int(epochs))
