"""The one path from documents to entities, for training's evaluation and for users alike."""

from nner_jax.inference.model import Model
from nner_jax.inference.predictor import Predictor
from nner_jax.inference.storage import load_predictors, save_predictors
