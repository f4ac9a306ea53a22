# SPDX-License-Identifier: GPL-2.0
"""A report as one HTML page that loads nothing, and can run no script but that of zoom.py."""
from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from html import escape

from . import drawings
from .document import (Bars, Block, Flames, Heading, Histogram, Lanes, Numbers, Table, Verdict,
                       percent)
from .plots import as_svg
from .zoom import SCRIPT

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline';
               script-src 'sha256-%(hash)s'">
<title>%(title)s</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1f24; background: #fff;
       max-width: 70rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; margin: 0 0 .6rem; }
h2 { font-size: 1.1rem; margin: 1.4rem 0 .4rem; }
p { margin: .4rem 0; }
p.note { border-left: 3px solid #d55e00; background: #fdf3ec; padding: .3rem .7rem;
         white-space: pre-wrap; }
.verdict { border: 1px solid #c9d1d9; border-left: 5px solid #0072b2; border-radius: 4px;
           padding: .7rem 1rem; margin: 1rem 0; }
.verdict h2 { font-size: 1rem; margin: 0; }
.verdict p { white-space: pre-wrap; }
.verdict ol { list-style: none; margin: .5rem 0; padding: 0; }
.verdict li { display: flex; gap: .7rem; align-items: baseline; margin: .25rem 0; }
.verdict li b { flex: 0 0 4rem; text-align: center; font-variant-numeric: tabular-nums;
                background: linear-gradient(90deg, #9ccbe8 var(--share), #edf1f4 0); }
.cause { font-size: 1.25rem; font-weight: 600; line-height: 1.3; }
div { overflow-x: auto; }
table { border-collapse: collapse; width: 100%%; font-size: 13.5px;
        font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .55rem; text-align: right; white-space: nowrap; vertical-align: top; }
th { border-bottom: 1px solid #8c959f; }
tbody tr:nth-child(even) { background: #f4f6f8; }
th:last-child, td:last-child { text-align: left; width: 100%%; min-width: 16rem; }
td:last-child { font-family: ui-monospace, monospace; font-size: 13px; white-space: pre-wrap; }
img { display: block; max-width: 100%%; margin: .6rem 0; }
%(drawings)s</style>
</head>
<body>
<h1>%(title)s</h1>
%(body)s
</body>
</html>
"""


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"


def _verdict(block: Verdict) -> str:
    links = "".join(f'<li><b style="--share: {share:.0%}">{escape(percent(share))}</b> '
                    f"<span>{escape(text)}</span></li>\n" for share, text in block.links)
    return (f'<section class="verdict"><h2>{escape(block.title)}</h2>\n<ol>{links}</ol>\n'
            f'<p class="cause">{escape(block.cause)}</p>\n'
            + "".join(map(_element, block.notes)) + "</section>")


def _element(block: Block | None) -> str:
    if callable(block):
        return _element(block())
    if isinstance(block, str):
        return f"<p>{escape(block)}</p>"
    if isinstance(block, Heading):
        return f"<h2>{escape(block.text)}</h2>"
    if isinstance(block, Verdict):
        return _verdict(block)
    if isinstance(block, Table):
        return (f"<div><table>\n<thead>{_row('th', block.columns)}</thead>\n<tbody>\n"
                + "".join(_row("td", row) for row in block.rows) + "</tbody></table></div>")
    if isinstance(block, Lanes):
        return drawings.timeline(block)
    if isinstance(block, Flames):
        return drawings.flame_graph(block)
    if block is None or isinstance(block, Numbers) or (isinstance(block, Bars) and not block.bars):
        return ""
    what = ("Histogram of " + " and ".join(block.series) if isinstance(block, Histogram)
            else f"Bar chart of {block.what}" if isinstance(block, Bars) else "Latency over time")
    svg = b64encode(as_svg(block)).decode()
    return f'<img alt="{escape(what)}" src="data:image/svg+xml;base64,{svg}">'


def as_html(title: str, notes: Iterable[str], blocks: list[Block]) -> str:
    body = list(map(_element, blocks))      # which can add notes
    body[:0] = (f'<p class="note">{escape(note)}</p>' for note in notes)
    if any(element.startswith("<figure>") for element in body):
        body.append(f"<script>{SCRIPT}</script>")
    return _PAGE % {"title": escape(title), "drawings": drawings.STYLE, "body": "\n".join(body),
                    "hash": b64encode(sha256(SCRIPT.encode()).digest()).decode()}
