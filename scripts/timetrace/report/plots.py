# SPDX-License-Identifier: GPL-2.0
"""Plots, as SVG."""
from __future__ import annotations

import io
import warnings

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ..arrays import largest
from ..console import exact_time
from .document import Bars, Histogram, Scatter
from .stats import histogram, median

_MAX_BARS = 15
_MAX_LABEL = 60
_MAX_POINTS = 200_000
_STYLE = {
    "text.parse_math": False, "text.usetex": False,     # a "$" in a message is only a "$"
    "svg.fonttype": "none", "svg.hashsalt": "timetrace", "font.size": 10,
    "axes.spines.top": False, "axes.spines.right": False, "axes.axisbelow": True,
    "axes.prop_cycle": matplotlib.cycler(color=["#0072b2", "#d55e00"]),
}
_TIME_TICKS = FuncFormatter(lambda ns, _: exact_time(ns))


def _label(text: str) -> str:
    """Short enough to leave room for the plot, and with nothing that XML forbids."""
    text = "".join(character if character.isprintable() else "?" for character in text)
    return text if len(text) <= _MAX_LABEL else text[:_MAX_LABEL - 3] + "..."


def _histogram(axes: Axes, block: Histogram) -> None:
    edges, counts = histogram(list(block.series.values()), bins=60)
    shapes = [axes.stairs(series, edges, fill=True, alpha=0.7) for series in counts]
    for shape, values in zip(shapes, block.series.values()):
        axes.axvline(median(values), color=shape.get_facecolor(), linestyle="--", linewidth=1)
    if edges[-1] > 10 * max(edges[0], 1) and edges[-1] - edges[-2] > 2 * (edges[1] - edges[0]):
        if edges[0] > 0:
            axes.set_xscale("log", subs=[])
            axes.xaxis.set_major_locator(
                LogLocator(subs=(1, 2, 5) if edges[-1] < 2000 * edges[0] else (1,)))
        else:
            axes.set_xscale("symlog", linthresh=edges[1])
            axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(_TIME_TICKS)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="duration (dashed: median)", ylabel="count")
    axes.legend(shapes, [" " + _label(name) for name in block.series], frameon=False)


def _bars(axes: Axes, block: Bars) -> None:
    bars = block.bars[:_MAX_BARS]
    axes.figure.set_figheight(0.9 + 0.28 * len(bars))
    axes.barh(range(len(bars)), [value for _, value in bars])
    axes.set_yticks(range(len(bars)), [_label(name) for name, _ in bars])
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(_TIME_TICKS)
    axes.set_xlabel(block.what + f"; the first {len(bars)} of {len(block.bars)}"
                    * (len(bars) < len(block.bars)))


def _scatter(axes: Axes, block: Scatter) -> None:
    # As a bitmap, or a million points would make a page that no browser opens.
    times, durations = np.asarray(block.times), np.asarray(block.durations)
    shown = np.union1d(np.arange(0, len(times), 1 + len(times) // _MAX_POINTS),
                       largest(durations, _MAX_POINTS // 10))
    axes.plot(times[shown], durations[shown], ".", markersize=4, alpha=0.6, rasterized=True)
    if durations.max() > 100 * durations.min() > 0:
        axes.set_yscale("log")
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(_TIME_TICKS)
    axes.yaxis.set_major_formatter(_TIME_TICKS)
    axes.set(xlabel="beginning" + " (a sample, and the slowest)" * (len(shown) < len(times)),
             ylabel="latency")


def as_svg(block: Histogram | Bars | Scatter) -> bytes:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(10, 3), dpi=150, constrained_layout=True)
        axes = figure.add_subplot()
        if isinstance(block, Histogram):
            _histogram(axes, block)
        elif isinstance(block, Bars):
            _bars(axes, block)
        else:
            _scatter(axes, block)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
