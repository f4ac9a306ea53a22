# SPDX-License-Identifier: GPL-2.0
"""The parts of a report, as text, as JSON and as a page in a browser."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.support import SCRIPTS, save

sys.path.insert(0, str(SCRIPTS))
from timetrace.console import duration, exact_time  # noqa: E402
from timetrace.report.document import (Bar, Bars, Lanes, Verdict, as_json, as_text,  # noqa: E402
                                       flames_of)
from timetrace.report.page import as_html  # noqa: E402

MARKUP = "\"'></title></svg></script><script>document.title='run'</script><img src=x>&amp;: x"
VERDICT = Verdict("Slowest 1", [(0.9, "db slept."), (0.004, "hog ran.")], "It was hog.", ["Try x."])


@pytest.mark.parametrize("ns, text", [
    (0, "0 ns"), (-0.2, "0 ns"), (999.4, "999 ns"), (999.6, "1.000 us"), (999_960, "999.960 us"),
    (999_999.6, "1.000 ms"), (999_999_600, "1.000 s"), (-999_999.6, "-1.000 ms"),
    (-1500, "-1.500 us"), (7200e9, "7200.000 s")])
def test_duration_has_the_unit_that_suits_it(ns, text):
    assert duration(ns) == text


def test_a_place_in_a_trace_keeps_every_nanosecond():
    assert list(map(exact_time, [0, 2000, 7200 * 10**9 + 1])) == [
        "0 ns", "2 us", "7200.000000001 s"]


def test_verdict_as_text_and_as_json():
    assert as_text([VERDICT]) == ("Slowest 1\n---------\n\n  90%  db slept.\n  <1%  hog ran.\n\n"
                                  "=> It was hog.\n\nTry x.\n")
    assert json.loads(as_json(["lost"], [VERDICT, "end"]))["notes"] == [
        "lost", "Slowest 1", "90%: db slept.", "<1%: hog ran.", "It was hog.", "Try x.", "end"]


def test_flames_merge_the_chains_that_share_callers():
    main, read, in_kernel = ("main", "user"), ("read", "user"), ("read", "kernel")
    chains = {(main, read): 20, (main, in_kernel): 30, (read,): 5, (main,): 10, (read, main): 0.01}
    assert flames_of(chains).bars == [
        Bar(0, 60, "user", "main", 0), Bar(10, 40, "kernel", "read", 1),
        Bar(40, 60, "user", "read", 1), Bar(60, pytest.approx(65.01), "user", "read", 0)]


def lanes(name):
    return Lanes(8e6, {"db": [Bar(0, 4e6, "throttled", name), Bar(4e6, 4.002e6, "syscall", "tiny")],
                       name: [Bar(0, 8e6, "running", "running")],
                       "CPU 0": [Bar(0, 4e6, "culprit", "hog")]}, [(4e6, name, "db")], name)


def test_timeline_is_readable_without_its_script():
    texts = re.findall(r"<text[^>]*>(.*?)<", as_html("", [], [lanes("hog")]))
    assert texts == ["0", *(f"{n} ms" for n in range(1, 9)), "hog", "running", "hog: culprit",
                     "db", "culprit", "hog", "culprit in red", "CPU 0"]


# The frame's owner can use the page, and look at it as the browser has drawn it.
OWNER = """<script>function look(page) {
  const svg = page.querySelector("svg"), box = svg.getBoundingClientRect();
  const texts = (selector, within = svg) =>
      [...within.querySelectorAll(selector)].map(node => node.textContent);
  const seen = {title: page.title, scripts: page.scripts.length, cause: texts(".cause", page),
                images: [...page.images].map(image => image.naturalWidth > 0),
                legend: texts("figure:last-of-type .legend span", page)};
  const view = name => seen[name] = {
      axis: texts(".axis text"), labels: texts(".labels text"),
      arrow: Math.round(svg.querySelector(".arrow").getCTM().e - box.width / 2)};
  const send = (type, name, more) => svg.dispatchEvent(
      new type(name, {bubbles: true, cancelable: true, ...more}));
  const press = value => page.querySelector(`button[value='${value}']`).click();
  view("whole");
  press("+"); view("button");
  send(KeyboardEvent, "keydown", {key: "ArrowRight"}); view("key");
  press("0"); view("reset");
  seen.scrolls = send(WheelEvent, "wheel", {deltaY: 100});
  send(WheelEvent, "wheel", {deltaY: -2000, clientX: box.left + box.width / 2}); view("wheel");
  send(PointerEvent, "pointerdown", {clientX: 300});
  send(PointerEvent, "pointermove", {clientX: 200, buttons: 1}); view("drag");
  document.body.textContent = JSON.stringify(seen);
}</script><iframe src="page.html" width="1000" height="2000" onload="look(this.contentDocument)">
</iframe>"""


def test_page_in_a_browser():
    save("page.html", as_html("Quiet", [MARKUP], [
        Verdict(MARKUP, [(1, MARKUP)], MARKUP, [MARKUP]), lanes(MARKUP), Bars("t", [(MARKUP, 1)]),
        flames_of({((MARKUP, "user"), ("read", "kernel"), ("odd", MARKUP)): 5}, MARKUP)]))
    shown = subprocess.run(
        [shutil.which("chromium") or "chromium", "--headless", "--disable-gpu", "--disable-quic",
         "--no-first-run", "--disable-background-networking", "--disable-component-update",
         "--disable-sync", "--allow-file-access-from-files", "--user-data-dir=profile",
         *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom",
         Path(save("owner.html", OWNER)).resolve().as_uri()],
        env={key: value for key, value in os.environ.items() if key != "TMPDIR"},
        capture_output=True, text=True, check=True).stdout
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", shown, re.S)[1]))
    assert [seen[key] for key in ("title", "scripts", "images", "cause", "legend", "scrolls")] == [
        "Quiet", 1, [True], [MARKUP], ["user code", "kernel code"], True]
    whole, button, key, wheel = (seen[name] for name in ("whole", "button", "key", "wheel"))
    assert whole == seen["reset"] and whole["axis"][::8] == ["0", "8 ms"]
    assert whole["labels"][0].startswith(MARKUP[:50]) and "tiny" not in whole["labels"]
    assert (button["axis"][::8], key["axis"][0]) == (["2 ms", "6 ms"], "3 ms")
    assert wheel["axis"][:2] == ["3.997 ms", "3.998 ms"]
    assert {"tiny", "hog: culprit"} < set(wheel["labels"])
    assert (whole["arrow"], wheel["arrow"], seen["drag"]["arrow"]) == (0, 0, -100)
