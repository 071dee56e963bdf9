"""What happens to a document's candidates, in order. To add a stage, write a file and list it here.

A stage returns the candidates that go on. It may depend on the threshold only through which
candidates pass it, since evaluation runs the stages once for each such set.
"""

from collections.abc import Callable

from nner_jax.core.document import Document
from nner_jax.pipeline.options import Options
from nner_jax.pipeline.recognisers import Candidate
from nner_jax.pipeline.stages.abbreviations import follow_abbreviations
from nner_jax.pipeline.stages.labels import choose_labels, rename_labels
from nner_jax.pipeline.stages.listed_names import add_listed_names
from nner_jax.pipeline.stages.narrower import prefer_narrower
from nner_jax.pipeline.stages.networks import unite_networks
from nner_jax.pipeline.stages.one_label import agree_on_labels
from nner_jax.pipeline.stages.overlaps import resolve_overlaps
from nner_jax.pipeline.stages.things import group_names, link_names
from nner_jax.pipeline.stages.threshold import apply_threshold

Stage = Callable[[Document, list[Candidate], Options], list[Candidate]]

STAGES: tuple[Stage, ...] = (
    agree_on_labels,
    apply_threshold,
    choose_labels,
    prefer_narrower,
    resolve_overlaps,
    follow_abbreviations,
    unite_networks,
    add_listed_names,
    rename_labels,
    group_names,
    link_names,
)
