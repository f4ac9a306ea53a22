# SPDX-License-Identifier: GPL-2.0
"""Timelines and flame graphs.  They are SVG within the page, so that each bar has a tooltip.

Each is drawn whole, for a browser without scripts.  zoom.py redraws it from the data attributes.
"""
from __future__ import annotations

import math
import zlib
from collections.abc import Iterable, Iterator
from html import escape

from ..console import duration, exact_time
from .document import Bar, Flames, Lanes

_WIDTH = 1120
_ROW = 18
_GAP = 6
_MARGIN = 24
_LETTER = 6.7       # the width of one
_RED = "#c4161c"
# Each style's colour, and its words in a legend.
_STYLES = {
    "culprit": (_RED, "culprit"), "running": ("#5fc9a8", "running"),
    "interrupted": ("#f0955f", "interrupted"), "runnable": ("#f5d547", "runnable"),
    "throttled": ("#b58ae0", "throttled"), "sleeping": ("#cfe2f3", "sleeping"),
    "unknown": ("#dcd8cf", "unknown"), "call": ("#d9cdea", "call"),
    "syscall": ("#8fbfea", "system call"), "request": ("#e3a7c8", "block request"),
    "task": ("#b4bcc6", "has the CPU"), "idle": ("#f1f3f5", "idle"),
    "user": ("#9fd9a3", "user code"), "kernel": ("#f7b877", "kernel code")}

STYLE = f"""\
figure {{ margin: .8rem 0; }}
figure svg {{ display: block; width: 100%; min-width: 56rem; font: 11px ui-monospace, monospace; }}
figure.live svg {{ min-width: 0; cursor: grab; user-select: none; touch-action: pan-y; }}
figure:not(.live) .controls {{ display: none; }}
.controls, .legend {{ display: flex; flex-wrap: wrap; align-items: center; gap: .2rem .7rem;
                     font-size: 13px; color: #49515a; }}
.legend i {{ display: inline-block; width: .8em; height: .8em; margin-right: .3em; }}
svg:focus-visible {{ outline-offset: -2px; }}
svg text {{ pointer-events: none; white-space: pre; }}
svg .name {{ font-weight: bold; }} svg .light {{ fill: #fff; font-weight: bold; }}
svg .blamed {{ fill: {_RED}; fill-opacity: .08; stroke: {_RED}; }} svg .wide {{ stroke: #fff; }}
.axis path {{ stroke: #d8dee4; }} svg .arrow {{ stroke: #1b1f24; fill: #1b1f24; }}
""" + "".join(f".{style} {{ fill: {colour}; background: {colour}; }}\n"
              for style, (colour, _) in _STYLES.items())

_CONTROLS = ('<p class="controls"><button value="+">Zoom in</button>'
             '<button value="-">Zoom out</button><button value="0">Reset</button><output></output>'
             "<span>Wheel or + &minus; 0 to zoom; drag or &larr; &rarr; to pan</span></p>")


def _text(x: float, y: float, text: str, style: str = "", room: float = _WIDTH) -> str:
    letters = int(room / _LETTER)
    if letters < min(len(text), 4):
        return ""
    text = text if len(text) <= letters else text[:letters - 1] + "…"
    return f'<text class="{style}" x="{x:.1f}" y="{y + 13}">{escape(text)}</text>'


class _Figure:
    """Its layers, from the bottom up, are `shapes`, the bars' labels, and `top`."""

    def __init__(self, length: float) -> None:
        self.length = max(length, 1)
        self.shapes: list[str] = []
        self.top: list[str] = []
        self._labels: list[str] = []

    def x(self, ns: float) -> float:
        return _MARGIN + ns * (_WIDTH - 2 * _MARGIN) / self.length

    def add(self, bar: Bar, y: float, attributes: str = "") -> None:
        x, width = self.x(bar.start), self.x(bar.end) - self.x(bar.start)
        blamed = bar.style == "culprit"
        label = bar.label + ": culprit" * blamed
        self.shapes.append(
            f'<rect class="{escape(bar.style)}{" wide" * int(width > 4)}" x="{x:.2f}" y="{y}" '
            f'width="{max(width, 2 if blamed else 0.4):.2f}" height="{_ROW}" '
            f'data-ns="{bar.start:.0f} {bar.end:.0f}"{attributes}><title>{escape(label)}: '
            f"{duration(bar.end - bar.start)}</title></rect>")
        self._labels.append(_text(x + 3, y, label, "light" * blamed, width - 5))

    def html(self, what: str, height: float, legend: Iterable[str], caption: str = "") -> str:
        return "\n".join([
            "<figure>" + f"<figcaption>{escape(caption)}</figcaption>" * bool(caption) + _CONTROLS,
            f'<div><svg role="img" aria-label="{escape(what)}" tabindex="0" '
            f'viewBox="0 0 {_WIDTH} {height}" data-sizes="{self.length:.0f} {_MARGIN} {_LETTER}">',
            *self.shapes, f'<g class="labels">{"".join(self._labels)}</g>', *self.top,
            f'</svg></div><p class="legend">{"".join(legend)}</p></figure>'])


def _axis(figure: _Figure, bottom: float) -> Iterator[str]:
    power = 10 ** math.floor(math.log10(max(figure.length / 8, 1)))
    step = next(power * factor for factor in (1, 2, 5, 10) if figure.length <= 8 * power * factor)
    for ns in range(0, int(figure.length) + 1, step):
        yield (f'<path d="M{figure.x(ns):.1f} 16V{bottom}"/><text x="{figure.x(ns):.1f}" y="13" '
               f'text-anchor="middle">{exact_time(ns) if ns else 0}</text>')


def _legend(used: set[str]) -> list[str]:
    return [f'<span><i class="{style}"></i>{words}</span>'
            for style, (_, words) in _STYLES.items() if style in used]


def _heading(name: str, badge: str, y: float) -> str:
    if not badge:
        return _text(_MARGIN, y, name, "name")
    width = _LETTER * len(badge) + 12
    return (f'<rect class="culprit" x="{_MARGIN}" y="{y + 1}" width="{width:.0f}" '
            f'height="{_ROW - 2}" rx="3"/>' + _text(_MARGIN + 6, y, badge, "light")
            + _text(_MARGIN + width + 6, y, name, "name"))


def timeline(block: Lanes) -> str:
    """Each lane has its name above it, which leaves a narrow screen's width to the bars."""
    figure, middles, y = _Figure(block.length), {}, _ROW + _GAP
    for name, bars in block.lanes.items():
        middles[name], badge = y + 1.5 * _ROW, ""
        height = (2 + max((bar.row for bar in bars), default=0)) * _ROW
        if block.culprit and name == block.culprit:
            badge = "culprit"
            figure.shapes.append(f'<rect class="blamed" x="0" y="{y - 2}" width="100%" '
                                 f'height="{height + 5}"/>')
        elif any(bar.style == "culprit" for bar in bars):
            badge = "culprit in red"
        figure.top.append(_heading(name, badge, y))
        # The narrow ones go on top, since they are drawn a little wider than they are.
        for bar in sorted(bars, key=lambda bar: (bar.style == "culprit", bar.start - bar.end)):
            figure.add(bar, y + (1 + bar.row) * _ROW)
        y += height + _GAP
    for time, source, target in block.arrows:
        tail, tip = middles[source], middles[target]
        back = 7 if tail > tip else -7
        figure.top.append(f'<path class="arrow" transform="translate({figure.x(time):.1f})" '
                          f'data-ns="{time:.0f}" d="M0 {tail}V{tip}l-3 {back}h6l-3 {-back}"/>')
    figure.shapes.insert(0, f'<g class="axis">{"".join(_axis(figure, y))}</g>')
    legend = _legend({bar.style for bars in block.lanes.values() for bar in bars})
    return figure.html("Timeline" + f"; the culprit is {block.culprit}" * bool(block.culprit), y,
                       legend + ["<span>↑ wake-up</span>"] * bool(block.arrows))


def flame_graph(block: Flames) -> str:
    """Callers are at the bottom.  A call's colour comes from its name, and others' from a style."""
    if not block.bars:
        return ""
    figure, top = _Figure(max(bar.end for bar in block.bars)), max(bar.row for bar in block.bars)
    for bar in block.bars:
        hue = zlib.crc32(ascii(bar.label).encode()) % 50
        figure.add(bar, (top - bar.row) * _ROW,
                   f' style="fill: hsl({hue} 85% 72%)"' * (bar.style == "call"))
    return figure.html("Flame graph", (top + 1) * _ROW,
                       _legend({bar.style for bar in block.bars} - {"call"}), block.caption)
