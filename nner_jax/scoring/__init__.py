"""Exact-match scores, against every gold entity."""

from nner_jax.scoring.curve import LOWEST_THRESHOLD, USUAL_THRESHOLD, choose_threshold
from nner_jax.scoring.pairing import score_predictions
from nner_jax.scoring.scorer import Boundaries, Prediction, Report, Scorer
from nner_jax.scoring.tallies import Counts
