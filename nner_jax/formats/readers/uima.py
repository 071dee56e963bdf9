"""Reads a UIMA CAS as XMI or JSON, which INCEpTION exports. It needs no type system."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError
from nner_jax.formats.checks import Source, from_text, passed_over
from nner_jax.formats.fields import Record, field
from nner_jax.formats.offsets import Mention
from nner_jax.formats.readers.webanno import GRAMMAR, label_feature
from nner_jax.formats.reading import Reading
from nner_jax.formats.streams.text import Text
from nner_jax.formats.streams.xml import parse_xml

CAS_JSON = re.compile(r'\{\s*"%(HEADER|TYPES|FEATURE_STRUCTURES|VIEWS)"')
_BUILT_IN = re.compile(r"(uima|de\.tudarmstadt\.ukp|org\.dkpro)\.(?!.*\.ner\.type\.)")
_BOOKKEEPING = ("begin", "end", "sofa", "id", "%ID", "%TYPE")


def read_xmi(text: Text, reading: Reading) -> Iterator[Document]:
    structures = []
    for element in parse_xml(text):
        kind = re.sub(r"^\{http:///(.*)\.ecore\}", r"\1.", element.tag).replace("/", ".")
        features: Record = {key.rpartition("}")[2]: value for key, value in element.items()}
        for child in element:  # A feature with several values.
            if isinstance(features.setdefault(child.tag, []), list):
                features[child.tag].append(child.text)
        structures.append(features | {"%TYPE": kind})
    yield _document(structures, text, reading)


def read_cas_json(text: Text, reading: Reading) -> Iterator[Document]:
    source = Source(text.name, "", reading)
    try:
        structures = field(json.loads(text.whole()), "%FEATURE_STRUCTURES", list, source)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{text.name}: not valid JSON ({error}).") from None
    by_id = {}
    for structure in structures:
        if field(structure, "%TYPE", str, source):
            by_id[str(structure.get("%ID"))] = structure
    for structure in structures:  # A feature with several values points to an array.
        for key in [key for key in structure if key.startswith("@")]:
            array = by_id.get(str(structure.pop(key)), {})
            structure[key.removeprefix("@")] = array.get("%ELEMENTS")
    yield _document(structures, text, reading)


def _document(structures: Sequence[Record], text: Text, reading: Reading) -> Document:
    source = Source(text.name, re.sub(r"(?i)\.(xmi|xml|json)$", "", text.path), reading)
    texts = [sofa["sofaString"] for sofa in structures if isinstance(sofa.get("sofaString"), str)]
    if len(texts) != 1:
        raise source.error(f"a CAS must have one text, as a Sofa's sofaString, not {len(texts)}.")
    layers = defaultdict(list)
    for structure in structures:
        if "end" in structure and not _BUILT_IN.match(structure["%TYPE"]):
            layers[structure["%TYPE"].rpartition(".")[2]].append(structure)
    mentions = [mention for name in layers for mention in _layer(name, layers[name], source)]
    return from_text(texts[0], mentions, source.counting("utf16"))


def _layer(name: str, spans: Sequence[Record], source: Source) -> Iterator[Mention]:
    features = list(dict.fromkeys(key for span in spans for key in span if key not in _BOOKKEEPING))
    if "Governor" in features or "Dependent" in features:
        for _ in spans:
            source.note(passed_over("relation"), name)
        return
    if name in GRAMMAR or "referenceType" in features:
        source.note("layers that hold no entities, passed over", name)
        return
    if name == "NamedEntity" and not features:  # It has this feature, though no span sets it.
        features = ["value"]
    feature = label_feature(name, features, source)
    for span in spans:
        start = span.get("begin", 0)  # A 0 is left out.
        labels: Any = span.get(feature) if feature else name
        if not labels:
            source.note("spans without a label, left out", name)
        elif str(start) == str(span["end"]):
            source.note("spans of no width, left out", name)
        else:
            for label in labels if isinstance(labels, list) else [labels]:
                yield Mention(start, span["end"], label, kb_id=span.get("identifier"))
