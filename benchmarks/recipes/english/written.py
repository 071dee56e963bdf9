"""Makes up what the corpora lack: dates as machines write them, amounts, registers, new names."""

import datetime
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from benchmarks.recipes.building import lines_of
from benchmarks.recipes.editing import as_one_sentence, marked, replaced
from benchmarks.recipes.english.corrections import BRANDS, TITLES
from nner_jax import Document
from nner_jax.core.nesting import outermost

T = TypeVar("T")
_SLOT = re.compile(r"\{(\w+)\}")
_INNER = {"G": "GPE", "O": "ORG", "P": "PERSON", "N": "NORP"}
_NESTING = ("ORG", "FAC", "LOC", "GPE", "EVENT")
_PLAIN_NAME = re.compile(r"[A-Z][a-z]{2,}( [A-Z][a-z]{2,})?")


class Writer:
    def __init__(self, labels: Mapping[str, str], draw: random.Random) -> None:
        """`labels` has the label of each of many real names."""
        self._draw = draw
        self._frames = lines_of(Path(__file__).with_name("frames.txt"))
        lines = (line.split(": ", 1) for line in lines_of(Path(__file__).with_name("fillers.txt")))
        self._words = defaultdict(list, {kind: items.split("; ") for kind, items in lines})
        for name, label in labels.items():
            if _PLAIN_NAME.fullmatch(name) or (label == "ORG" and name.isupper()):
                self._words[f"real {label}"].append(name)
        people = [name.split() for name in self._words["real PERSON"] if " " in name]
        self._words["given"], self._words["surname"] = map(list, zip(*people, strict=True))
        self._fillers: dict[str, Callable[[], Document]] = {
            "brand": lambda: _whole(self._any_of(BRANDS) + self._any_of(["'s", "’s"]), "ORG"),
            "cited": self._cited,
            "code": self._code,
            "company": self._company,
            "date": lambda: _whole(self._moment().strftime(self._word("date")), "DATE"),
            "money": self._money,
            "nested": lambda: self._nested(
                self._any_of(["ORG", "ORG", "FAC", "LOC"]), article=True
            ),
            "person": self._person,
            "place": lambda: _whole(self._word("real GPE"), "GPE"),
            "register": self._register,
            "time": lambda: _whole(self._moment().strftime(self._word("time")), "TIME"),
            "titled": self._titled,
        }

    def sentence(self) -> Document:
        return as_one_sentence(self._filled(self._any_of(self._frames), self._fillers))

    def varied(
        self, sentences: Sequence[Document], shares: Mapping[str, float]
    ) -> Iterator[Document]:
        """Real sentences with a made-up entity in the place of one, for a share of each label's."""
        for sentence in sentences:
            changed = sentence
            for entity in reversed(outermost(sentence.entities)):
                is_drawn = self._draw.random() < shares.get(entity.label, 0)
                if is_drawn and (new := self._in_place_of(entity.text, entity.label)):
                    changed = replaced(changed, entity.span, new)
            if changed is not sentence:
                yield as_one_sentence(changed)

    def _in_place_of(self, text: str, label: str) -> Document | None:
        has_article = text.lower().startswith("the ")
        if label == "DATE":
            is_a_day = re.search(r"\b\d\d?\b.*\b\d{4}$", text)
            return self._fillers["date"]() if is_a_day else None
        if label == "MONEY":
            return self._money()
        if label == "PERSON":
            return self._any_of([self._person, self._person, self._titled])()
        if label == "ORG" and not has_article and self._draw.random() < 0.6:
            return self._company()
        return self._nested(label, has_article) if label in _NESTING else None

    def _filled(self, frame: str, fillers: Mapping[str, Callable[[], Document]]) -> Document:
        document = Document(frame)
        for slot in reversed(list(_SLOT.finditer(frame))):
            if slot[1] != "s":
                document = replaced(document, slot.span(), fillers[slot[1]]())
        while (place := document.text.find("{s}")) >= 0:
            mark = self._any_of("'’")
            is_bare = document.text[place - 1] == "s" and self._draw.random() < 0.8
            document = replaced(
                document, (place, place + 3), Document(mark if is_bare else f"{mark}s")
            )
        return document

    def _nested(self, label: str, article: bool) -> Document:
        def real(inner: str) -> Callable[[], Document]:
            if inner == "PERSON":
                return self._person
            return lambda: _whole(self._word(f"real {inner}"), inner)

        frame = ("the " if article else "") + self._word(label)
        name = self._filled(frame, {slot: real(inner) for slot, inner in _INNER.items()})
        return marked(name.text, [(0, len(name.text), label), *(e.key for e in name.entities)])

    def _given(self) -> str:
        count = 2 if self._draw.random() < 0.25 else 1
        return "-".join(self._word("given") for _ in range(count))

    def _surname(self) -> str:
        count = 2 if self._draw.random() < 0.06 else 1
        return "-".join(self._word("surname") for _ in range(count))

    def _person(self) -> Document:
        return _whole(f"{self._given()} {self._surname()}", "PERSON")

    def _titled(self) -> Document:
        title = self._any_of(TITLES)
        title += "." if len(title) <= 4 and self._draw.random() < 0.3 else ""
        name = self._any_of([self._person().text, self._surname()])
        return marked(f"{title} {name}", [(len(title) + 1, len(title) + 1 + len(name), "PERSON")])

    def _register(self) -> Document:
        surname = self._surname()
        surname = surname.upper() if self._draw.random() < 0.25 else surname
        middle = f" {self._word('given')[0]}." if self._draw.random() < 0.15 else ""
        return _whole(f"{surname}, {self._given()}{middle}", "PERSON")

    def _cited(self) -> Document:
        initials = [f"{self._word('given')[0]}." for _ in range(self._any_of([1, 1, 2]))]
        return _whole(f"{self._surname()}, {self._any_of([' ', '']).join(initials)}", "PERSON")

    def _company(self) -> Document:
        coined = self._word("onset") + self._word("ending")
        words = [self._any_of([coined, coined, self._word("surname")]), self._word("trade")]
        if self._draw.random() < 0.3:
            words[self._any_of([1, 2, 2]) :] = [self._word("form")]
        return _whole(" ".join(words), "ORG")

    def _money(self) -> Document:
        draw = self._draw
        small = self._any_of([str(draw.randint(1, 999)), f"{draw.uniform(1, 99):.1f}"])
        number = self._any_of(
            [
                small + self._word("magnitude").replace("_", " "),
                str(draw.randint(1, 10 ** draw.randint(1, 3))),
                f"{draw.randint(1, 900) * 10 ** draw.randint(1, 4):,}",
                f"{draw.uniform(1, 10 ** draw.randint(1, 5)):,.2f}",
            ]
        )
        signed = self._word("sign") + number
        code = self._word("currency code")
        others = [f"{code} {number}", f"{number} {code}", f"{number} {self._word('currency')}"]
        return _whole(self._any_of([signed, signed, signed, signed, *others]), "MONEY")

    def _code(self) -> Document:
        """A number that is no date."""
        return Document(re.sub("#", lambda _: self._any_of("0123456789"), self._word("code")))

    def _moment(self) -> datetime.datetime:
        seconds = self._draw.randrange(60 * 365 * 24 * 3600)
        return datetime.datetime(1975, 1, 1) + datetime.timedelta(seconds=seconds)

    def _word(self, kind: str) -> str:
        return self._any_of(self._words[kind])

    def _any_of(self, choices: Sequence[T]) -> T:
        return self._draw.choice(choices)


def _whole(text: str, label: str) -> Document:
    return marked(text, [(0, len(text), label)])
