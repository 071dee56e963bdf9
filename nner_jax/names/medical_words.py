"""Medicine says one thing in several ways: nephropathy, renal damage, kidney disease."""

import re
from collections.abc import Sequence

from nner_jax.names.terms import terms_of
from nner_jax.text.folding import fold

_ORGANS = {
    "blood": "haemato haematologic haematological",
    "bone": "osteo",
    "brain": "cerebral cerebro encephalo",
    "eye": "ocular oculo ophthalmic ophthalmo",
    "heart": "cardiac cardio",
    "kidney": "nephro renal",
    "liver": "hepatic hepato",
    "lung": "pneumo pulmonary",
    "muscle": "muscular myo",
    "nervous system": "neuro neurologic neurological",
    "skin": "cutaneous dermal dermato",
    "stomach": "gastric gastro",
}
_HARMS = "abnormality complication damage deficit disorder disturbance dysfunction impairment "
_HARMS += "injury lesion pathy toxic toxicity"
_TUMOURS = "cancer malignancy tumour"
_IN_ENGLISH = {
    term: terms_of(english)
    for english, words in (_ORGANS | {"disease": _HARMS, "neoplasm": _TUMOURS}).items()
    for term in terms_of(words)
}
# The formulas that medical text uses as words. Case tells "NO" and "Ca" from "no" and "CA".
FORMULAS = {
    "Al": "aluminum",
    "Ca": "calcium",
    "CaCl2": "calcium chloride",
    "Cd": "cadmium",
    "Cl": "chlorides",
    "CO": "carbon monoxide",
    "CO2": "carbon dioxide",
    "Cu": "copper",
    "Fe": "iron",
    "H2O": "water",
    "H2O2": "hydrogen peroxide",
    "H2S": "hydrogen sulfide",
    "HCl": "hydrochloric acid",
    "Hg": "mercury",
    "K": "potassium",
    "KCl": "potassium chloride",
    "Li": "lithium",
    "LiCl": "lithium chloride",
    "Mg": "magnesium",
    "Mn": "manganese",
    "N2O": "nitrous oxide",
    "Na": "sodium",
    "NaCl": "sodium chloride",
    "NaHCO3": "sodium bicarbonate",
    "NH3": "ammonia",
    "NO": "nitric oxide",
    "O2": "oxygen",
    "Pb": "lead",
    "Se": "selenium",
    "Zn": "zinc",
}
_CHARGE = re.compile(r"\d?[+-]$")
_COMPOUND = re.compile(r"(\w+o)(pathy|toxic|toxicity)")


def in_plain_words(terms: Sequence[str]) -> tuple[str, ...]:
    """A broader way to say a mention, for where the vocabulary has nothing nearer."""
    plain: list[str] = []
    for term in terms:
        compound = _COMPOUND.fullmatch(term)
        parts = compound.groups() if compound and compound[1] in _IN_ENGLISH else [term]
        for part in parts:
            plain += _IN_ENGLISH.get(part, [part])
    return tuple(sorted(plain))


def name_of_formula(mention: str) -> str:
    """Gives "calcium" for "Ca" or "Ca2+"; "" for what is no common formula."""
    return FORMULAS.get(_CHARGE.sub("", re.sub("[()]", "", fold(mention))), "")
