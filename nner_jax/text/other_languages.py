"""The full stops that end no sentence in languages other than English."""

import re

# Those that write "the third" as "3.".
_DOTTED_ORDINALS = frozenset("bs cs da de et fi fo hr hu is lb lv nb nn no pl sk sl sr tr".split())
# Beyond those that `_has_no_vowel` catches.
_ABBREVIATIONS = {
    "da": "adm ang dir eks evt fhv iflg inkl jan kap mio pct red tidl",
    "de": """abb abs abt allg anm art aufl bes dez dipl ehem eigtl einschl engl evtl exkl geb gegr
        gem ges gest ggü ing inkl insb jahrh kap lat med mio okt röm sog stellv tel verh zit""",
    "es": "art av avda dra ing lic núm pág sra sres srta ud uds",
    "fr": "art av env mlle mme réf",
    "it": "art avv dott ing on pag sig",
    "nl": "ing ir mevr ong",
    "pt": "art av dra eng exmo pág sra",
}
_BY_LANGUAGE = {language: frozenset(words.split()) for language, words in _ABBREVIATIONS.items()}
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{1,5}")


def is_abbreviation_or_ordinal(word: str, language: str) -> bool:
    """For the word before a full stop."""
    if word.isdecimal():
        return language in _DOTTED_ORDINALS and len(word) <= 2
    return _has_no_vowel(word) or word.lower() in _BY_LANGUAGE.get(language, ())


def _has_no_vowel(word: str) -> bool:
    """As "Hr" and "bzw". One in capitals, such as "BMW", takes no stop."""
    return not word.isupper() and bool(_CONSONANTS.fullmatch(word.lower()))
