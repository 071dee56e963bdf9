"""The oddities met in annotated data, counted so that none passes silently."""

import logging
from collections import Counter, defaultdict

from nner_jax.core.errors import PassedOverError

log = logging.getLogger(__name__)


class Notes:
    """Counts every oddity by kind, and keeps the places of the first `limit` of each."""

    def __init__(self, limit: int | None = 3) -> None:
        self.counts: Counter[str] = Counter()
        self.places: defaultdict[str, list[str]] = defaultdict(list)
        self.unreadable: list[str] = []  # For each file that was passed over, its name and why.
        self._limit = limit
        self._labels: defaultdict[str, list[str]] = defaultdict(list)
        self._losing: set[str] = set()

    def add(self, kind: str, place: str) -> None:
        self.counts[kind] += 1
        if self._limit is None or self.counts[kind] <= self._limit:
            self.places[kind].append(place)

    def lose(self, kind: str, place: str) -> None:
        """For an oddity that matters even where entities do not, such as a document left out."""
        self.add(kind, place)
        self._losing.add(kind)

    def see_label(self, label: str, place: str) -> None:
        """Notes the first use of a label that differs from an earlier one only by case."""
        spellings = self._labels[label.casefold()]
        if label not in spellings:
            spellings.append(label)
            if len(spellings) > 1:
                twins = " and ".join(map(repr, spellings))
                self.add("labels that differ only by case, kept apart", f"{place} {twins}")

    def warn(self, source: object, *, only_lost_documents: bool = False) -> None:
        """Logs a line for each kind, and for each file that could not be read."""
        for cause in self.unreadable:
            log.warning("Passed over %s", cause)
        for kind in self.counts:
            if kind in self._losing or not only_lost_documents:
                log.warning("%s: %s", source, self.summary(kind))

    def summary(self, kind: str) -> str:
        places = "; ".join(self.places[kind])
        if self.counts[kind] > len(self.places[kind]):
            places += "; ..."
        return f"{kind}: {self.counts[kind]} ({places})"

    def check_all_read(self) -> None:
        """For the end of a command, whose exit status tells."""
        if self.unreadable:
            raise PassedOverError(
                f"{len(self.unreadable)} file(s) could not be read. All others are done."
            )
