# SPDX-License-Identifier: GPL-2.0
"""SPIN checks the ring's model, and finds a violation when any protective step is taken out."""

import subprocess
from pathlib import Path

import pytest

MODEL = Path(__file__).parents[1] / "model" / "ring.pml"


def verify(directory, symbols):
    def run(*command):
        return subprocess.run(command, cwd=directory, check=True, capture_output=True, text=True)

    run("spin", *[f"-D{symbol}" for symbol in symbols.split()], "-a", MODEL)
    run("gcc", "-O0" if "WITHOUT" in symbols else "-O1", "-DSAFETY", "-w", "-o", "pan", "pan.c")
    return run("./pan", "-w22").stdout


@pytest.mark.parametrize("symbols", ["", "CRASH"])
def test_the_ring_is_right(tmp_path, symbols):
    report = verify(tmp_path, symbols)
    assert "errors: 0" in report, report
    assert "not completed" not in report and "depth too small" not in report


@pytest.mark.parametrize("symbols", [
    "WITHOUT_GATE", "WITHOUT_ATOMIC_CLAIM", "WITHOUT_ATOMIC_DROP", "WITHOUT_COMMIT_LAST",
    "WITHOUT_LAP_IN_SEQ", "WITHOUT_DRAIN", "WITHOUT_DROPS_AT_CUT",
    "CRASH WITHOUT_COMMIT_LAST", "CRASH WITHOUT_LAP_IN_SEQ", "CRASH WITHOUT_HEAD_RECHECK",
    "CRASH WITHOUT_SEQ_RECHECK", "CRASH WITHOUT_THE_LIMIT",
])
def test_every_step_is_needed(tmp_path, symbols):
    assert "pan:1: assertion violated" in verify(tmp_path, symbols)
