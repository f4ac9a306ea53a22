# SPDX-License-Identifier: GPL-2.0
"""The real recording, merge and format code, natively, under ASan and UBSan."""

import subprocess
from collections import Counter
from pathlib import Path

import pytest

import native

FLAGS = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    recorder = native.Build(tmp_path_factory.mktemp("recorder"), native.STEPPED, FLAGS)
    return lambda name, *more: recorder.program(Path(__file__).with_name(name), *more)


def run(program, seed):
    result = subprocess.run([program, str(seed)], capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, f"seed {seed}: {result.stderr}"
    return result.stdout


def test_every_history_reads_back_exactly(build):
    program = build("rings.c")
    met = Counter()
    for seed in range(1, 61):
        for pair in run(program, seed).split():
            name, count = pair.split("=")
            met[name] += int(count)
    assert len(met) == 7 and min(met.values()) >= 20, f"the histories miss a hazard: {met}"


def test_formats(build):
    assert run(build("formats.c"), 1) == "done\n"
