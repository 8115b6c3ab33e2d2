"""Draws the headline ratios as bars on a logarithmic scale."""

from dataclasses import dataclass
from html import escape
from math import log

from .results import Result, mean_of_kinds
from .tables import figure

WIDTH, LEFT, RIGHT, TOP, ROW = 880, 340, 810, 84, 24
TICKS = (0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)

# Middle tones and no background: an image cannot know whether its page is light or dark.
INK, FASTER, SLOWER = "#747d88", "#2f81f7", "#e5534b"


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def x(self, ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * log(ratio / self.low) / log(self.high / self.low)


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 4.5}" {attributes}>{escape(words)}</text>'


def box(left: float, right: float, y: float, height: float, colour: str, opacity: float = 1) -> str:
    """A rectangle whose middle is at `y`."""
    return (
        f'<rect x="{left:.1f}" y="{y - height / 2}" width="{right - left:.1f}" '
        f'height="{height}" fill="{colour}" opacity="{opacity}"/>'
    )


def grid(axis: Axis, bottom: float) -> list[str]:
    shapes = []
    for tick in TICKS:
        if axis.low <= tick <= axis.high:
            x, opacity = axis.x(tick), 1 if tick == 1 else 0.25
            shapes += [
                box(x - 0.5, x + 0.5, (TOP + bottom) / 2, bottom - TOP, INK, opacity),
                text(x, TOP - 12, "libuv" if tick == 1 else f"{tick:g}x", 'text-anchor="middle"'),
            ]
    return shapes


def bar(axis: Axis, y: float, result: Result) -> list[str]:
    ratio = result.ratio.value
    left, right = sorted((axis.x(1), axis.x(ratio)))
    return [
        text(LEFT - 12, y, result.case.title, 'text-anchor="end"'),
        box(left, right, y, ROW - 10, FASTER if ratio >= 1 else SLOWER),
        text(right + 8, y, f"{figure(ratio)}x", 'font-weight="600"'),
    ]


def draw(headlines: list[Result]) -> str:
    rows = sorted(headlines, key=lambda result: -result.ratio.value)
    extent = [row.ratio.value for row in rows]
    axis = Axis(min(1, *extent) / 1.1, max(extent) * 1.1)
    bottom = TOP + ROW * len(rows)
    title = f"Single operations beside libuv: geometric mean {figure(mean_of_kinds(rows))}x"
    shapes = [
        f"<title>{title}</title>",
        text(16, 20, title, 'font-size="17" font-weight="600"'),
        text(16, 44, "Median of the rounds, on a logarithmic scale. Longer is faster."),
        *grid(axis, bottom),
    ]
    for index, row in enumerate(rows):
        shapes += bar(axis, TOP + ROW * (index + 0.5), row)
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 12}" '
        f'viewBox="0 0 {WIDTH} {bottom + 12}" role="img" fill="{INK}" font-size="13" '
        'font-family="system-ui, Helvetica, Arial, sans-serif">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])
