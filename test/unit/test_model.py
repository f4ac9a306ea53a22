# SPDX-License-Identifier: GPL-2.0
"""SPIN checks each model, and finds a violation when any protective step is taken out."""

import subprocess
from pathlib import Path

import pytest
from matrix import slow_on

MODELS = Path(__file__).parents[1] / "model"

# A variant is a model's name and the symbols to define.
RIGHT = ["ring", "ring CRASH", "ring LONG", "ring LONG CRASH", "ring FOLLOW",
         "ring LONG FOLLOW", "ring FOLLOW SEVERAL", "freeze", "recordings"]
WRONG = [f"{variant} WITHOUT_{step}" for variant, steps in {
    "ring": "GATE ATOMIC_CLAIM ATOMIC_DROP COMMIT_LAST LAP_IN_SEQ QUIESCE DROPS_AT_CUT",
    "ring CRASH": "COMMIT_LAST LAP_IN_SEQ HEAD_RECHECK SEQ_RECHECK THE_LIMIT",
    "ring LONG": "ONE_CLAIM EXTRA TAIL_ID",
    "ring LONG CRASH": "TAIL_CHECK",
    "ring FOLLOW": "SETTLING STOP_AT_SPOILT HEAD_RECHECK",
    "ring LONG FOLLOW": "TAIL_CHECK RECHECK_AFTER_WALK",
    "ring FOLLOW SEVERAL": "RAISING_THE_FLOOR",
    "recordings": "NOT_ZERO TURN QUIESCE",
    "freeze": "ATOMIC_CHANGE OWN_CHANGE KEEP_ON_STOP KEEP_ON_DUMP START_READ LIFTED CLEARING_FLAGS"
              " WAITING_FOR_LAST PREEMPT_OFF QUIESCE",
}.items() for step in steps.split()]


def verify(directory, variant):
    def run(*command):
        return subprocess.run(command, cwd=directory, check=True, capture_output=True, text=True)

    name, *symbols = variant.split()
    run("spin", *[f"-D{symbol}" for symbol in symbols], "-a", MODELS / f"{name}.pml")
    run("gcc", "-O0" if variant in WRONG else "-O1", "-DSAFETY", "-w", "-o", "pan", "pan.c")
    return run("./pan", "-w22").stdout


@pytest.mark.parametrize("variant", RIGHT)
def test_the_model_is_right(tmp_path, variant):
    report = verify(tmp_path, variant)
    assert "errors: 0" in report, report
    assert "not completed" not in report and "depth too small" not in report


@pytest.mark.parametrize("variant", WRONG)
@slow_on("*")
def test_every_step_is_needed(tmp_path, variant):
    assert "pan:1: assertion violated" in verify(tmp_path, variant)
