"""Records (JSON objects, rows of tables), read by their shape and not by their tool's name."""

from nner_jax.formats.records.copies import Copy, join_copies
from nner_jax.formats.records.reader import read_json, read_records
from nner_jax.formats.records.tools import TOOLS
