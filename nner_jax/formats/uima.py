"""Reads a UIMA CAS as XMI or JSON, which INCEpTION exports. It needs no type system."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.formats.checks import Source, from_text
from nner_jax.formats.fields import Record, field
from nner_jax.formats.offsets import Mention
from nner_jax.formats.reading import Reading
from nner_jax.formats.text_stream import Text
from nner_jax.formats.webanno import GRAMMAR, label_feature
from nner_jax.formats.xml import parse_xml

CAS_JSON = re.compile(r'\{\s*"%(HEADER|TYPES|FEATURE_STRUCTURES|VIEWS)"')
_BUILT_IN = re.compile(r"(uima|de\.tudarmstadt\.ukp|org\.dkpro)\.(?!.*\.ner\.type\.)")
_BOOKKEEPING = ("begin", "end", "sofa", "id", "%ID", "%TYPE")


def read_xmi(text: Text, reading: Reading) -> Iterator[Document]:
    structures = []
    for element in parse_xml(text):
        kind = re.sub(r"^\{http:///(.*)\.ecore\}", r"\1.", element.tag).replace("/", ".")
        features: Record = {key.rpartition("}")[2]: x for key, x in element.attrib.items()}
        for child in element:  # A feature with several values.
            if isinstance(features.setdefault(child.tag, []), list):
                features[child.tag].append(child.text)
        structures.append(features | {"%TYPE": kind})
    yield _document(structures, text, reading)


def read_cas_json(text: Text, reading: Reading) -> Iterator[Document]:
    source = Source(text.name, "", reading)
    try:
        listed = field(json.loads(text.whole()), "%FEATURE_STRUCTURES", list, source)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{text.name}: not valid JSON ({error}).") from None
    by_id = {str(x.get("%ID")): x for x in listed if field(x, "%TYPE", str, source)}
    for structure in listed:  # A feature with several values points to an array.
        for key in [key for key in structure if key[:1] == "@"]:
            structure[key[1:]] = by_id.get(str(structure.pop(key)), {}).get("%ELEMENTS")
    yield _document(listed, text, reading)


def _document(structures: Sequence[Record], text: Text, reading: Reading) -> Document:
    source = Source(text.name, re.sub(r"(?i)\.(xmi|xml|json)$", "", text.path), reading)
    sofas = [each for each in structures if isinstance(each.get("sofaString"), str)]
    if len(sofas) != 1:
        raise source.error(f"a CAS must have one text, as a Sofa's sofaString, not {len(sofas)}.")
    layers: dict[str, list[Record]] = {}
    for each in structures:
        if "end" in each and not _BUILT_IN.match(each["%TYPE"]):
            layers.setdefault(each["%TYPE"].rpartition(".")[2], []).append(each)
    mentions = [mention for name in layers for mention in _layer(name, layers[name], source)]
    return from_text(sofas[0]["sofaString"], mentions, source.counting("utf16"))


def _layer(name: str, spans: Sequence[Record], source: Source) -> Iterator[Mention]:
    features = dict.fromkeys(key for span in spans for key in span if key not in _BOOKKEEPING)
    if name in GRAMMAR or "Governor" in features or "referenceType" in features:
        source.note("layers that hold no entities, passed over", name)
        return
    feature = label_feature(name, [*features] or ["value"] * (name == "NamedEntity"), source)
    for span in spans:
        start, kb_id = span.get("begin", 0), span.get("identifier")  # A 0 is left out.
        labels = span.get(feature) if feature else name
        listed: list[Any] = labels if isinstance(labels, list) else [labels]
        if not labels or str(start) == str(span["end"]):
            source.note(f"spans {'of no width' if labels else 'without a label'}, left out", name)
        else:
            yield from (Mention(start, span["end"], label, kb_id=kb_id) for label in listed)
