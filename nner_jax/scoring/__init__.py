"""Exact-match scores, against every gold entity."""

from nner_jax.scoring.curve import LOWEST_THRESHOLD, USUAL_THRESHOLD
from nner_jax.scoring.pairing import score_predictions
from nner_jax.scoring.scorer import Boundaries, Report, Scorer
from nner_jax.scoring.tallies import Counts
