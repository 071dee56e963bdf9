"""Reads the names and the exact synonyms of an ontology in OBO."""

import re
from collections.abc import Iterator

from nner_jax.core.errors import InputError, brief
from nner_jax.formats.lists.listed import ListedName
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.text import Text

SIGNATURE = re.compile(r"\s*(format-version:|\[Term\])")
_SYNONYM = re.compile(r'"(?P<name>(?:[^"\\]|\\.)*+)"\s*(?P<scope>\w*)')


def read_obo(text: Text, label: str, reading: Reading) -> Iterator[ListedName]:
    from obonet.read import get_sections  # It imports networkx, which takes a while.

    try:
        _, terms, _, _ = get_sections(_spaced_stanzas(text))
    except InputError:
        raise
    except ValueError as error:
        line = str(error).rpartition(":\n")[2]
        raise InputError(
            f"{text.name}: {brief(line)} is no line of OBO, as name: gout is."
        ) from None
    for term in terms:
        kb_id = term.get("id")
        if term.get("is_obsolete") == "true" or not term.get("name"):
            reading.notes.add("terms that are obsolete or have no name, skipped", str(kb_id))
            continue
        name = _unescaped(term["name"])
        yield ListedName(name, label, kb_id, is_labelled=False)
        for synonym in filter(None, map(_SYNONYM.match, term.get("synonym", []))):
            if synonym["scope"] == "EXACT":
                yield ListedName(_unescaped(synonym["name"]), label, kb_id, name, is_labelled=False)
            else:
                reading.notes.add("synonyms that are not EXACT, skipped", f"{kb_id} {synonym[0]}")


def _spaced_stanzas(text: Text) -> Iterator[str]:
    """The library divides stanzas at empty lines, which the format leaves free."""
    yield "remark: A header is needed too."
    for _, line in text.lines():
        if line.lstrip().startswith("["):
            yield ""
        if line.strip():
            yield line.strip()


def _unescaped(value: str) -> str:
    return re.sub(r"\\(.)", lambda found: " " if found[1] in "ntW" else found[1], value)
