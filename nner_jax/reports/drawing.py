"""Draws entities as bars under the text, a layer for each overlap. All text is escaped here."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from html import escape
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from nner_jax.document import Entity

_GOLDEN_ANGLE = 137.5  # Keeps any number of hues apart.
# Lines may break between pieces, so a piece is one word, or a few characters of unspaced text.
_PIECE = re.compile(r"[\r\n]+|[^\r\n]\S{0,19}[^\S\r\n]*")


def page_start(title: str) -> str:
    style = Path(__file__).with_name("page.css").read_text("utf-8")
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">\n'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; """
        """style-src 'unsafe-inline'">\n"""
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>\n{style}</style>\n<h1>{escape(title)}</h1>\n"
    )


class Painter:
    """Gives each label the same colour throughout a page."""

    def __init__(self) -> None:
        turns = count()
        self._hues: dict[str, int] = defaultdict(
            lambda: int(210 + next(turns) * _GOLDEN_ANGLE) % 360
        )

    def draw(
        self,
        text: str,
        entities: Sequence[Entity],
        window: tuple[int, int] | None = None,
        wrong: Collection[Entity | None] = (),
    ) -> str:
        """The `window` of `text`, in which all `entities` lie; the `wrong` ones are underlined."""
        edges = sorted(
            {*(window or (0, len(text))), *(x for e in entities for x in (e.start, e.end))}
        )
        bars = _stack(entities, edges)
        parts = [
            "".join(self._pieces(text, start, end, bars[start], wrong))
            if bars[start]
            else escape(text[start:end])
            for start, end in pairwise(edges)
        ]
        return f'<div class="text" dir="auto">{"".join(parts)}</div>'

    def draw_parse(self, text: str, entity: Entity) -> str:
        """Boxes within boxes, with the head word in bold."""
        head = entity.head or (0, 0)

        def box(tree: Any) -> str:
            left, right = tree
            if isinstance(left, int):
                tag = "b" if head[0] <= left < head[1] else "span"
                return f"<{tag}>{escape(text[left:right])}</{tag}>"
            return f"<div>{''.join(map(box, tree))}</div>"

        style = f"--hue:{self._hues[entity.label]}"
        label = f"<small>{escape(entity.label)}</small>"
        return f'<div class="parse" style="{style}" dir="auto">{label}{box(entity.parse)}</div>'

    def _pieces(
        self,
        text: str,
        start: int,
        end: int,
        bars: dict[int, Entity],
        wrong: Collection[Entity | None],
    ) -> Iterator[str]:
        for piece in _PIECE.finditer(text, start, end):
            if piece[0][0] in "\r\n":
                yield piece[0]
                continue
            drawn = [
                self._bar(bars.get(layer), *piece.span(), wrong) for layer in range(max(bars) + 1)
            ]
            yield f'<span class="piece"><span>{escape(piece[0])}</span>{"".join(drawn)}</span>'

    def _bar(
        self, entity: Entity | None, start: int, end: int, wrong: Collection[Entity | None]
    ) -> str:
        if entity is None:
            return "<i></i>"
        label = escape(entity.label)
        title = label if entity.score is None else f"{label} {entity.score:.2f}"
        classes = " ".join(["last"] * (end == entity.end) + ["wrong"] * (entity in wrong))
        attributes = f' data-label="{label}"' * (
            start == entity.start
        ) + f' class="{classes}"' * bool(classes)
        return f'<i style="--hue:{self._hues[entity.label]}" title="{title}"{attributes}></i>'


def _stack(entities: Sequence[Entity], edges: Sequence[int]) -> dict[int, dict[int, Entity]]:
    """For the stretch after each edge, its entities by layer. Inner ones lie nearest the text."""
    index = {edge: position for position, edge in enumerate(edges)}
    bars: dict[int, dict[int, Entity]] = {edge: {} for edge in edges}
    for entity in sorted(entities, key=lambda e: e.end - e.start):
        stretches = [bars[edge] for edge in edges[index[entity.start] : index[entity.end]]]
        layer = next(n for n in count() if not any(n in stretch for stretch in stretches))
        for stretch in stretches:
            stretch[layer] = entity
    return bars
