# SPDX-License-Identifier: GPL-2.0
"""docs/walk-through.md: its commands run as written, and print what it shows and concludes."""

import re

import pytest

from lab import host

PAGE = host.CHECKOUT / "docs/walk-through.md"
END_OF_STEP = "--- end of step ---\n"


def follow(page, directory):
    """Run the page's sh blocks in one shell. Pair each output with the text block after it."""
    steps = re.findall(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", page, re.M | re.S)
    script = "".join(f"{commands}echo '{END_OF_STEP.strip()}'\n" for commands, _ in steps)
    output = host.run("sh", "-ec", script, cwd=host.CHECKOUT, env={"TMPDIR": str(directory)})
    return [(shown, got) for (_, shown), got in zip(steps, output.split(END_OF_STEP))]


def shape(text):
    """The lines, without what may differ from one run or kernel build to the next."""
    return [re.sub(r"0x[0-9a-f]+|\d[\d.]*", "#", line).replace("(+", "(+ ").split()
            for line in text.strip().splitlines()]


def summary(text):
    names, values = (line.split() for line in text.splitlines())
    return {name: float(value) for name, value in zip(names[:-1], values)}


@pytest.mark.kernels("x86_64-6.12")
def test_the_walk_through(kernel, tmp_path):
    steps = follow(PAGE.read_text(), tmp_path)
    for shown, got in steps:
        assert shape(got) == shape(shown)

    # The guest counts instructions, so these are the planted delays and not the host's speed.
    for _, before, spike, _, cause, after in zip(*steps):
        before, after = summary(before), summary(after)
        assert before["count"] == after["count"] == 5000
        assert before["max"] > 20_000 > 500 * before["p99"]
        assert before["p99"] < after["p99"] and after["max"] < 1000

        long_calls = dict(re.findall(r"(\w+) pid=(\d+) dur=2\d{7} ", spike))
        assert long_calls["slow"] == long_calls["ledger_lock"] != long_calls["ledger_flush"]
        assert re.search(r'rows=2048 task="kworker.*\nscrub_table', cause)
