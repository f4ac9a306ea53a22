# SPDX-License-Identifier: GPL-2.0
"""Timelines and flame graphs.  They are SVG within the page, so that each bar has a tooltip."""
from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from html import escape

from ..console import duration
from .document import Bar, Flames, Lanes

_WIDTH = 1120
_ROW = 18
_GAP = 8
_NAMES = 210        # the width of the lanes' names
_MARGIN = 30
_LETTER = 6.7       # the width of one
_LEGEND = {"running": "running", "interrupted": "interrupted", "runnable": "runnable",
           "sleeping": "sleeping", "unknown": "unknown", "call": "call",
           "request": "block request", "task": "has the CPU"}

STYLE = """\
svg { display: block; width: 100%; margin: .6rem 0; font: 11px ui-monospace, monospace; }
svg text { pointer-events: none; white-space: pre; }
svg .running { fill: #5fc9a8; } svg .interrupted { fill: #e8703a; }
svg .runnable { fill: #f5d547; } svg .unknown { fill: #dcd8cf; }
svg .sleeping { fill: #cfe2f3; } svg .call { fill: #d9cdea; } svg .request { fill: #e3a7c8; }
svg .task { fill: #b4bcc6; } svg .idle { fill: #f1f3f5; } svg .wide { stroke: #fff; }
svg .grid { stroke: #d8dee4; } svg .arrow { stroke: #1b1f24; fill: #1b1f24; }
"""


def axis_time(ns: float) -> str:
    return next((f"{ns / size:.8g} {unit}" for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3))
                 if abs(ns) >= size), f"{ns:.6g} ns")


def _text(x: float, y: float, text: str, room: float = _WIDTH, anchor: str = "start") -> str:
    letters = int(room / _LETTER)
    if letters < min(len(text), 4):
        return ""
    text = text if len(text) <= letters else text[:letters - 1] + "…"
    return f'<text x="{x:.1f}" y="{y + 13}" text-anchor="{anchor}">{escape(text)}</text>'


def _bar(bar: Bar, left: float, scale: float, y: float, style: str = "") -> str:
    x, width = left + bar.start * scale, (bar.end - bar.start) * scale
    return (f'<rect class="{bar.style}{" wide" if width > 4 else ""}" x="{x:.2f}" y="{y}" '
            f'width="{max(width, 0.4):.2f}" height="{_ROW}"{style}><title>{escape(bar.label)}: '
            f"{duration(bar.end - bar.start)}</title></rect>"
            + _text(x + 3, y, bar.label, width - 5))


def _svg(what: str, height: float, parts: list[str]) -> str:
    return (f'<svg role="img" aria-label="{what}" viewBox="0 0 {_WIDTH} {height}">\n'
            + "\n".join(parts) + "</svg>")


def _axis(length: float, scale: float, bottom: float) -> Iterator[str]:
    power = 10 ** math.floor(math.log10(max(length / 8, 1)))
    step = next(power * factor for factor in (1, 2, 5, 10) if length <= 8 * power * factor)
    for ns in range(0, int(length) + 1, step):
        x = _NAMES + ns * scale
        yield f'<path class="grid" d="M{x:.1f} 0V{bottom}"/>'
        yield _text(x, bottom, axis_time(ns) if ns else "0", anchor="middle")


def _legend(block: Lanes, y: float) -> Iterator[str]:
    used, x = {bar.style for bars in block.lanes.values() for bar in bars}, float(_NAMES)
    for style, words in _LEGEND.items():
        if style in used:
            yield f'<rect class="{style}" x="{x:.0f}" y="{y + 3}" width="12" height="12"/>'
            yield _text(x + 16, y, words)
            x += 32 + _LETTER * len(words)
    if block.arrows:
        yield _text(x, y, "↑ wake-up")


def timeline(block: Lanes) -> str:
    scale = (_WIDTH - _NAMES - _MARGIN) / max(block.length, 1)
    parts, tops, y = [], {}, 0
    for name, bars in block.lanes.items():
        tops[name] = y
        parts.append(_text(0, y, name, _NAMES - _GAP))
        # The narrow ones go on top, since they are drawn a little wider than they are.
        parts += [_bar(bar, _NAMES, scale, y + bar.row * _ROW)
                  for bar in sorted(bars, key=lambda bar: bar.start - bar.end)]
        y += (1 + max((bar.row for bar in bars), default=0)) * _ROW + _GAP
    for time, source, target in block.arrows:
        tail, tip = tops[source] + _ROW / 2, tops[target] + _ROW / 2
        back = 7 if tail > tip else -7
        parts.append(f'<path class="arrow" d="M{_NAMES + time * scale:.1f} {tail}V{tip}'
                     f'l-3 {back}h6l-3 {-back}"/>')
    return _svg("Timeline", y + 2 * _ROW + _GAP,
                [*_axis(block.length, scale, y), *parts, *_legend(block, y + _ROW + _GAP)])


def flame_graph(block: Flames) -> str:
    """Callers are at the bottom.  A function has the same colour wherever it appears."""
    if not block.bars:
        return ""
    scale = _WIDTH / max(1, *(bar.end for bar in block.bars))
    top = max(bar.row for bar in block.bars)
    return _svg("Flame graph", (top + 1) * _ROW, [
        _bar(bar, 0, scale, (top - bar.row) * _ROW,
             f' style="fill: hsl({zlib.crc32(ascii(bar.label).encode()) % 50} 85% 72%)"')
        for bar in block.bars])
