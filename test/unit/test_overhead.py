# SPDX-License-Identifier: GPL-2.0
"""The arithmetic and the output of tt overhead, under ASan and UBSan; and that ttreport agrees."""

import json
import math
import random
import re
import statistics
import subprocess
import sys

import pytest

from native import CHECKOUT, module_files

# In the order of their enums.
MECHANISMS = ["none", "trap", "branch", "ftrace"]
KINDS = ["plain", "call", "jump", "conditional", "return"]
ORDER = 5 * ["trap", "branch", "branch", "trap"]


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    program = tmp_path_factory.mktemp("overhead") / "driver"
    sources = module_files(
        "test/unit/overhead_driver.c", "tools/util.c", "tools/symbols.c", "common/decode/*.c",
        "tools/print.c", "tools/addresses.c", "tools/binary/*.c",
        *(f"tools/measure/{name}.c" for name in ("function", "result", "stats")))
    subprocess.run(["gcc", "-g", "-Wall", "-Werror", "-fsanitize=address,undefined",
                    "-fno-sanitize-recover=all", "-D_GNU_SOURCE", "-Itools", "-Itools/include",
                    "-I.", *sources, "-o", program], cwd=CHECKOUT, check=True)

    def output(*arguments, lines=()):
        # tt leaves to its exit what it needs until then.
        return subprocess.check_output([program, *map(str, arguments)], text=True,
                                       input="".join(f"{line}\n" for line in lines),
                                       env={"ASAN_OPTIONS": "detect_leaks=0"})
    return output


def survey(size, *insns):
    return [f"{size} {len(insns)}",
            *(f"{offset} {MECHANISMS.index(mechanism)} {KINDS.index(kind)} {target} {shared}"
              for offset, mechanism, kind, target, shared in map(str.split, insns))]


def numbers(text):
    return [float(word) for word in text.split()]


@pytest.mark.parametrize("count", [1, 2, 3, 99, 100, 101, 2000])
def test_median_and_p99(driver, count):
    rng = random.Random(count)
    values = [rng.uniform(-50, 1000) for _ in range(count)]
    p99 = min(v for v in values if 100 * sum(w <= v for w in values) >= 99 * count)
    assert numbers(driver("order", lines=values)) == [statistics.median(values), p99]


def test_the_interval_is_the_narrowest_with_its_confidence(driver):
    rounds = 10

    def risk(left_out):
        return 2 * sum(math.comb(rounds, heads) for heads in range(left_out + 1)) / 2 ** rounds

    low, high = numbers(driver("interval", 0.25, lines=range(rounds)))
    left_out = int(low + 0.25)
    assert (low, high) == (left_out - 0.25, rounds - 1 - left_out + 0.25)
    assert risk(left_out) <= 0.025 < risk(left_out + 1)


@pytest.mark.parametrize("seed", range(20))
def test_each_value_is_in_its_bin(driver, seed):
    rng = random.Random(seed)
    scale, resolution = 10 ** rng.randrange(7), rng.choice([0.3, 2, 40])
    values = sorted(rng.randint(-scale // 3, scale) for _ in range(seed + 1))
    low, width, count, *bins = numbers(driver("bins", resolution, lines=values))
    assert width >= resolution and count <= 16 and low % width == 0
    assert bins == [(value - low) // width for value in values]
    assert (bins[0], bins[-1]) == (0, count - 2)


def result(driver, form, trap, branch, baseline=lambda round: 100, passes=21,
           site="branch plain"):
    """Rounds whose passes take the baseline, and trap() or branch() ticks more, of 2 ns each."""
    lines = survey(10, f"0 {site} 0 0")
    for n, name in enumerate(ORDER):
        round, cost = n // 2, trap if name == "trap" else branch
        lines += [passes, *(f"{i} {baseline(round)}" for i in range(passes)),
                  *(f"{i} {baseline(round) + cost(round, i)}" for i in range(passes))]
    text = driver("result", form, lines=lines)
    return json.loads(text) if form == "json" else text


def test_drift_and_outliers_do_not_move_the_result(driver):
    found = result(driver, "json", lambda round, i: 500 if i else 10 ** 9,
                   lambda round, i: 100 if round else 5000,
                   baseline=lambda round: random.Random(round).randrange(9000))
    assert (found["trap_ns"], found["branch_ns"], found["speedup"]) == (1000, 200, 5)
    assert found["speedup_interval"] == pytest.approx([998 / 202, 1002 / 198], abs=0.001)
    assert found["series"]["trap"]["p99_ns"] > 10 ** 9
    assert sum(found["histogram"]["branch"]) == found["series"]["branch"]["passes"] == 210


@pytest.mark.parametrize("branch, least", [
    (lambda round, i: -5, None), (lambda round, i: 100 * round, None),
    (lambda round, i: 0, 499), (lambda round, i: 1, 249.5),
    (lambda round, i: 30 * round - 60, 2.75), (lambda round, i: 10 + 50 * round, 1.21)],
    ids=["negative", "overlapping", "zero", "one tick", "either sign", "wide"])
def test_noise_gives_no_ratio_but_may_give_its_floor(driver, branch, least):
    found, text = (result(driver, form, lambda round, i: 500, branch) for form in ("json", "text"))
    assert (found["speedup"], found["speedup_interval"]) == (None, None)
    assert (found["verdict"], found["trap_ns"]) == ("inconclusive", 1000)
    assert found["speedup_at_least"] == least
    assert f"Trap / branch: {f'at least {least:.2f} ' if least else 'inconclusive'}" in text


def test_two_conclusive_costs_whose_ratio_is_not(driver):
    traps = [600, 632, *range(701, 900, 37), 1113, 1200]
    branches = [70, 83, *range(91, 97), 155, 170]
    text = result(driver, "text", lambda round, i: traps[round], lambda round, i: branches[round])
    assert "1262.0 to 2228.0\n" in text and "164.0 to 312.0\n" in text
    assert "Trap / branch: at least 4.04 (95%" in text


@pytest.mark.parametrize("trap, verdict", [
    (lambda round, i: 500, "no branch"), (lambda round, i: 0, "inconclusive"),
    (lambda round, i: 10 ** 8 * (round - 3), "inconclusive"),
    (lambda round, i: 10 + 50 * round, "inconclusive")],
    ids=["steady", "zero", "either sign", "wide"])
def test_a_cost_without_a_branch_can_be_inconclusive(driver, trap, verdict):
    found, text = (result(driver, form, trap, trap, lambda round: 10 ** 9, site="trap jump")
                   for form in ("json", "text"))
    doubtful = verdict == "inconclusive"
    assert (found["verdict"], found["inconclusive"]) == (verdict, ["trap_ns"] * doubtful)
    assert found["why_no_branch"] and "cannot be optimised" in text
    assert [part in text for part in ("(inconclusive)", "cost is inconclusive", "as noise")] == [
        doubtful] * 3

    heading, row = ([word.end() for word in re.finditer(r"\S+", line)]
                    for line in text.replace("no probe", "no_probe").splitlines()[2:4])
    assert heading[:5] == row[1:6]
    assert len(set(map(len, re.findall(r"(?m)^ *(?:-?\d+ to|below) +-?\d+", text)))) == 1


def test_the_ratio_interval_holds_the_truth_95_times_in_100(driver):
    rng = random.Random(1)

    def noisy(cost):
        drift = [rng.gauss(0, cost / 10) for _ in range(10)]
        return lambda round, i: int(cost + drift[round] + rng.gauss(0, 30))

    intervals = [result(driver, "json", noisy(2000), noisy(500), passes=5)["speedup_interval"]
                 for _ in range(60)]
    assert sum(low <= 4 <= high for low, high in intervals) >= 57
    assert statistics.median(high / low for low, high in intervals) < 2


def stepped(driver, step, seed, noise, form="json"):
    """The result from a counter that moves by step ticks, which need not be a whole number."""
    rng = random.Random(seed)
    now = 10.0 ** 9

    def passes(cost):
        nonlocal now
        for _ in range(50):
            start = now = now + rng.uniform(100, 200)
            now += cost * (1 + rng.expovariate(1 / noise))
            first, last = (int(time // step * step) for time in (start, now))
            yield f"{first} {last - first}"

    lines = survey(10, "0 branch plain 0 0")
    for name in ORDER:
        lines += [50, *passes(60), *passes(1500 if name == "trap" else 250)]
    return driver("result", form, step, lines=lines)


@pytest.mark.parametrize("step", [1, 2, 3, 29, 22.5, 35.93, 41.67])
@pytest.mark.parametrize("noise", [0.01, 0.2])
def test_the_interval_is_widened_by_the_counters_step(driver, step, noise):
    for seed in range(3):
        found = json.loads(stepped(driver, step, seed, noise))
        assert (found["tick_ns"], found["counter_step_ns"]) == pytest.approx((2, 2 * step), 0.01)
        low, high = found["series"]["branch"]["net_interval"]
        assert low + 1.98 * step <= found["branch_ns"] <= high - 1.98 * step


@pytest.mark.parametrize("step", [1, 2, 3, 29, 22.5, 35.93, 41.67, 300])
def test_the_counters_step_is_measured(driver, step):
    assert float(driver("step", step)) == pytest.approx(step, 0.01)


def compared(tmp_path, text, *options):
    (tmp_path / "samples").write_text(text)
    report = subprocess.check_output([sys.executable, CHECKOUT / "scripts/ttreport.py", "compare",
                                      "--json", *options, tmp_path / "samples"])
    return json.loads(report)["durations"]["Time Diff, net of no probe"]


@pytest.mark.parametrize("step, noise", [(1, 0.2), (2, 0.01), (35.93, 0.01), (41.67, 0.2)])
def test_ttreport_gives_the_same_figures_from_the_samples(driver, tmp_path, step, noise):
    ours = json.loads(stepped(driver, step, 0, noise))
    theirs = compared(tmp_path, stepped(driver, step, 0, noise, "trace"))
    assert [theirs["a"]["median_ns"], theirs["b"]["median_ns"], theirs["ratio"],
            *theirs["interval"]] == pytest.approx(
        [ours["trap_ns"], ours["branch_ns"], ours["speedup"], *ours["speedup_interval"]], abs=0.001)


def test_ttreport_is_as_doubtful(driver, tmp_path):
    text = result(driver, "trace", lambda *_: 500, lambda round, i: 10 + 50 * round)
    assert compared(tmp_path, text)["verdict"].startswith("inconclusive: noise between the rounds")


def test_the_conclusion_is_not_taken_for_other_samples(driver, tmp_path):
    text = re.sub(r"interval=\S+", "interval=1.0,99.0", stepped(driver, 1, 0, 0.2, "trace"))
    assert compared(tmp_path, text)["interval"] == [1, 99]
    for found in compared(tmp_path, text, "--since", "1us"), compared(tmp_path, text + text):
        assert 1 < found["interval"][0] < (1500 - 60) / (250 - 60) < found["interval"][1] < 99


def test_the_reasons_on_x86(driver):
    expected = {"0 trap plain 0 0": "displace a call", "3 trap call 9000 0": "displace a call",
                "8 trap plain 0 0": "a jump lands", "a branch plain 0 0": "",
                "10 trap conditional 100a 0": "conditional", "16 trap plain 0 0": "another probe",
                "18 branch plain 0 1": "", "20 trap plain 0 0": "kernel reserves",
                "22 none plain 0 0": "no probe is", "27 trap plain 0 0": "cannot run elsewhere",
                "2e trap return 0 0": "return thunk", "33 trap return 0 0": "past the end"}
    reasons = driver("reasons", lines=survey(35, *expected))
    for part, reason in zip(expected.values(), reasons.splitlines(), strict=True):
        assert part in reason and bool(part) == bool(reason)
