"""Mends by rule what the teacher, and so its student, labels otherwise than users expect."""

import re

from benchmarks.recipes.editing import marked
from nner_jax import Document, Entity
from nner_jax.core.document import Key
from nner_jax.core.nesting import outermost

NAMES = ("PERSON", "ORG", "GPE", "LOC", "FAC", "NORP", "EVENT", "PRODUCT")
TITLES = """Mr Mrs Ms Miss Dr Prof Professor Sir Dame Lord Lady Rev Father Capt Captain Col Colonel
    Gen General Lt Lieutenant Sgt Sergeant Insp Inspector Det Detective Judge Justice Sen Senator
    Gov Governor Rep President Mayor Coach Officer Nurse King Queen Prince Princess Pope Bishop
    Admiral Major Chancellor Cllr Councillor Constable PC DC Supt""".split()
# The possessive is a part of these names.
BRANDS = """McDonald Macy Sainsbury Wendy Kellogg Domino Lloyd Moody Christie Sotheby Levi Arby
    Denny Lowe Kohl Hershey Campbell Harper Bloomingdale Dillard Nando Woolworth Cadbury""".split()
_TITLES = re.compile(rf"(?:(?:{'|'.join(TITLES)}) ?\.? )+(?=[A-Z][a-z.])")
_POSSESSIVE = re.compile(r"(?<=\w|\.) ?(?:['’]s|(?<=s)['’]|(?<= )['’])$")
_IN_QUOTES = re.compile(r'(?:(?:[Tt]he )?" ?)?([^"]*[^" ])(?: ?")?')
_SIGN = re.compile(r"(?:\b(?:US|A|C|NZ|HK|R|S) ?)?[$€£¥₹] ?$|\b(?:USD|EUR|GBP|JPY|CHF|Rs\.?) ?$")
_MACHINE_DATE = re.compile(r"(?<![\w/.-])(?:19|20)\d\d-[01]\d-[0-3]\d(?![\w/-])")


def corrected(document: Document) -> Document:
    """Its outermost entities, with their edges and labels mended."""
    text = document.text
    keys = [_corrected(entity, text) for entity in outermost(document.entities)]
    for date in _MACHINE_DATE.finditer(text):
        keys = [key for key in keys if key[1] <= date.start() or date.end() <= key[0]]
        keys.append((*date.span(), "DATE"))
    whole = outermost(marked(text, keys).entities)  # A sign may have been an entity of its own.
    return marked(text, (entity.key for entity in whole), sentences=document.sentences)


def _corrected(entity: Entity, text: str) -> Key:
    start, end, label = entity.key
    if label != "QUANTITY" and (quoted := _IN_QUOTES.fullmatch(text, start, end)):  # Not inches.
        start, end = quoted.span(1)
    if label in NAMES and (possessive := _POSSESSIVE.search(text[start:end])):
        is_brand = label == "ORG" and text[start : start + possessive.start()] in BRANDS
        end = end if is_brand else start + possessive.start()
    if label == "PERSON" and (titles := _TITLES.match(text, start, end)):
        start = titles.end()
    is_amount = label == "MONEY" or (label == "CARDINAL" and entity.text[0].isdecimal())
    if is_amount and (sign := _SIGN.search(text, max(0, start - 6), start)):
        return sign.start(), end, "MONEY"
    return start, end, label
