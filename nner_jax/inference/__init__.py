"""One trained network, run over documents to give the probabilities of their spans."""

from nner_jax.inference.predictor import Predictor
from nner_jax.inference.saving import load_predictors, save_predictors
