"""The stretch of a text that shows one mistake, once with the gold and once with the prediction."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from nner_jax.core.document import Entity
from nner_jax.scoring.mistakes import Mistake

CONTEXT_CHARACTERS = 50
LONGEST_SHOWN = 160  # The middle of a longer mistake is left out.
OTHER_SPANS = 6
_GAP = " … "


class Side(NamedTuple):
    name: str
    text: str
    entities: list[Entity]
    wrong: Entity | None


class _Excerpt:
    """The text from `start` to `cut`, and then from `resumed` to `end`."""

    def __init__(self, text: str, first: int, last: int) -> None:
        """The mistake reaches from `first` to `last`. Its context ends between words."""
        self.start = max(0, first - CONTEXT_CHARACTERS)
        if self.start > 0:
            self.start = max(self.start, text.find(" ", self.start, first) + 1)
        self.end = min(len(text), last + CONTEXT_CHARACTERS)
        if self.end < len(text) and (space := text.rfind(" ", last, self.end)) >= 0:
            self.end = space
        if last - first > LONGEST_SHOWN:
            self.cut = first + LONGEST_SHOWN // 3
            self.resumed = last - LONGEST_SHOWN // 3
            self.text = text[self.start : self.cut] + _GAP + text[self.resumed : self.end]
        else:
            self.cut = self.resumed = self.end
            self.text = text[self.start : self.end]

    def before_the_cut(self, entities: Sequence[Entity]) -> list[Entity]:
        """Of `entities`, which are in reading order, those that are shown whole there."""
        first = bisect_left(entities, self.start, key=attrgetter("start"))
        stop = bisect_left(entities, self.cut, key=attrgetter("start"))
        return [entity for entity in entities[first:stop] if entity.end <= self.cut]

    def moved(self, entity: Entity) -> Entity:
        """With offsets into the excerpt. An edge in what is left out goes beside the ellipsis."""
        start = self._offset(entity.start, earliest=self.resumed - 2)
        end = self._offset(entity.end, earliest=self.resumed - 1)
        return replace(entity, start=start, end=end)

    def _offset(self, offset: int, earliest: int) -> int:
        if offset <= self.cut:
            return offset - self.start
        return len(self.text) - (self.end - max(offset, earliest))


def sides(
    text: str, gold: Sequence[Entity], predicted: Sequence[Entity], mistake: Mistake
) -> Iterator[Side]:
    """Each side's entities, which are in reading order, on a few spans near the mistake.

    The spans are the same for both, or a right entity would look missed or spurious.
    """
    first = min(entity.start for entity in mistake.entities)
    excerpt = _Excerpt(text, first, max(entity.end for entity in mistake.entities))
    near_gold = excerpt.before_the_cut(gold)
    near_predicted = excerpt.before_the_cut(predicted)
    spans = {entity.span for entity in near_gold + near_predicted}
    chosen = sorted(spans, key=lambda span: (abs(span[0] - first), span))[:OTHER_SPANS]
    for name, near, wrong in (
        ("gold", near_gold, mistake.gold),
        ("predicted", near_predicted, mistake.predicted),
    ):
        shown = [
            excerpt.moved(entity) for entity in near if entity.span in chosen and entity != wrong
        ]
        marked = excerpt.moved(wrong) if wrong else None
        yield Side(name, excerpt.text, [*shown, marked] if marked else shown, marked)
