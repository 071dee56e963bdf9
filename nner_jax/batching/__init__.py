"""Documents to arrays of a few static shapes.

Axis letters, here and in the encoders and heads:
    R  rows of a batch          W  slots of a row         S  span lengths (index 0 is one word)
    D  width of a vector        L  labels                 K  chosen spans of a row
    N  words of a corpus        F  distinct spellings     P  passages
    T  targets of a row         Y  no entity, and then the labels
"""

from nner_jax.batching.batches import Batch, Examples, Lexicon
from nner_jax.batching.labels import Labels
from nner_jax.batching.packing import Plan, Rows, choose_row_length, pack
from nner_jax.batching.targets import Targets, gold_targets
