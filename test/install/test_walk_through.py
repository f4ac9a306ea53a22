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


def outline(report):
    """The headings, and the tables' first lines."""
    lines = re.findall(r"^(.*)\n-+\n\n(.*)", report, re.M)
    return [re.sub(r"\d[\d.]*( .?s\b)?", "#", " ".join(pair)).split() for pair in lines]


@pytest.mark.kernels("x86_64-6.12")
def test_the_walk_through(kernel, tmp_path):
    (shown, got), = [step for step in follow(PAGE.read_text(), tmp_path) if step[0]]
    assert outline(got) == outline(shown) != []
    for report in shown, got:
        assert report.startswith("30 calls of ext4_sync_file.")
        total, *_, sleeping = map(float, re.search(r"(.*)slowest 1", report)[1].split())
        # One write of dd takes the disk half a second, however quick the host is.
        assert sleeping > 0.8 * total > 200_000
        assert report.endswith(" is the time that disk vda took.\n")
    assert ">disk vda<" in next(tmp_path.glob("*/fsync.html")).read_text()
    assert "sync (pid" in next(tmp_path.glob("*/fsync.json")).read_text()
