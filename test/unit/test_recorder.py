# SPDX-License-Identifier: GPL-2.0
"""The module's real code, natively, under ASan and UBSan. Each C file says what it checks."""

import subprocess
from collections import Counter
from pathlib import Path

import pytest

import native

HERE = Path(__file__).parent
FLAGS = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.fixture(scope="module")
def recorder(tmp_path_factory):
    return native.Build(tmp_path_factory.mktemp("recorder"), native.STEPPED, FLAGS)


def run(program, seed):
    result = subprocess.run([program, str(seed)], capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, f"seed {seed}: {result.stderr}"
    return result.stdout


@pytest.mark.parametrize("name, seeds, hazards",
                         [("rings", 60, 8), ("freezes", 10, 7), ("suspends", 10, 4),
                          ("rehearsals", 10, 5), ("recordings", 10, 7)])
def test_every_history_reads_back_exactly(recorder, name, seeds, hazards):
    program = recorder.program(HERE / f"{name}.c")
    met = Counter()
    for seed in range(1, seeds + 1):
        for pair in run(program, seed).split():
            hazard, count = pair.split("=")
            met[hazard] += int(count)
    assert len(met) == hazards and min(met.values()) >= 20, f"the histories miss a hazard: {met}"


@pytest.mark.parametrize("name", ["formats", "schema", "clock"])
def test_known_answers(recorder, name):
    assert run(recorder.program(HERE / f"{name}.c"), 1) == "done\n"


def test_fetches_and_conditions(recorder, tmp_path):
    parser = native.compile_like_tt(tmp_path / "parser.o", [*FLAGS, "-r", "-nostdlib"],
                                    native.module_files("common/parse/*.c"))
    program = recorder.program(HERE / "fetch.c", parser, *native.module_files(
        "module/probe/fetch.c", "module/probe/condition.c", "module/probe/pretest.c"))
    assert run(program, 1) == "done\n"


def test_the_decoder_as_tt_compiles_it(tmp_path):
    sources = [HERE / "decoder.c", *native.module_files("common/decode/*.c")]
    assert run(native.compile_like_tt(tmp_path / "decoder", FLAGS, sources), 1) == "done\n"
