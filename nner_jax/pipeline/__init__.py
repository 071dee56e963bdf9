"""The one way from text to entities: recognisers give candidates, and stages choose among them.

The command line, Python, `serve`, spaCy, `evaluate` and training's evaluation all go this way, so
a reported score is what users get. Only `model` imports JAX, and a list of names runs without it.
"""

from nner_jax.pipeline.options import Options
from nner_jax.pipeline.running import Pipeline
