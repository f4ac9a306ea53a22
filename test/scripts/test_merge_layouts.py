# SPDX-License-Identifier: GPL-2.0
"""The columns that ftrace, trace-cmd and perf can switch on and off.

Each printer here lays out random samples with its tool's own printf widths.  Whatever the
columns, ttmerge must give the same samples back, and have nothing to report.
"""

import random
from typing import NamedTuple

import pytest

from scripts.support import FIXTURES, merged, refusal, save, trace, ttmerge

LAYOUTS = FIXTURES / "layouts"
NAMES = ["sh", "Web Content", "Web Content 2", "pool-1-thread-7", "kworker/u8:1-ev", "<idle>",
         "irq/24-eth0 [1]", "[a] (b)", "1234", "worker K", "a: b", "x-1 y", "v1.5: z", "#1"]
TEXTS = ["job_begin: id=1", "sched_wakeup: comm=a-1 pid=7 prio=120", "irq: at [003] 5.000001: x",
         "block_rq_issue: 8,0 W 4096 () 2048 + 8 [dd]"]
SEEDS = range(40)


class Sample(NamedTuple):
    ns: int
    cpu: int
    comm: str
    pid: int
    text: str
    frames: list[str]


def samples(chance: random.Random, step: int, chains: bool) -> list[Sample]:
    ns, found = chance.choice((50, 98765, 123456)) * 10**9, []
    for comm in chance.sample(NAMES, len(NAMES)):
        ns += step * chance.choice((1, 30, 4321, 10**6))
        found.append(Sample(ns, chance.choice((0, 3, 127, 1023)), comm,
                            chance.choice((0, 9, 410, 32768, 4194303)), chance.choice(TEXTS),
                            [f"fn_{n}" for n in range(chance.randrange(3) * chains)]))
    return found


def seconds(ns: int, digits: int) -> str:
    return f"{ns // 10**9:5d}.{ns % 10**9 // 10**(9 - digits):0{digits}d}"


def flags(chance: random.Random, width: int) -> str:
    """Four columns in old kernels, five today, and up to seven with PREEMPT_RT."""
    letters = [".dDbX", ".NnpLlBb", *[".L"] * (width == 7), ".hHszZ"]
    return "".join(map(chance.choice, letters + ["..12f"] * (width - len(letters))))


def expected(tool: str, time: int, cpu: int, words: list[str],
             frames: list[str]) -> tuple[int, int, str]:
    stack = ["stack=" + " <- ".join(frames)] if frames else []
    return time, cpu, " ".join([f"[{tool}]", *filter(None, words), *stack])


def assert_read_as(text: str, events: list[tuple[int, int, str]]) -> None:
    assert merged("-", "--cpu-khz", 10**6, stdin=text) == (events, ""), text


@pytest.mark.parametrize("seed", SEEDS)
def test_tracefs_columns(seed):
    chance = random.Random(seed)
    irq_info, tgid, latency, counter, header = (chance.random() < 0.5 for _ in range(5))
    width, every = chance.choice((4, 5, 6, 7)), samples(chance, 1 if counter else 1000, True)
    lines, events = ["# tracer: nop", "#"] * header, []
    for ns, cpu, comm, pid, text, frames in every:
        if latency:
            ns, comm = ns - every[0].ns, comm[:8]
            stamp = f"{ns:4d}" if counter else f"{ns // 1000:4d}us{chance.choice(' +!#*@$')}"
            lines.append(f"{comm:>8}-{pid:<7d} {cpu:3d}{flags(chance, width)} {stamp}: {text}")
        else:
            lines.append(f"{comm:>16}-{pid:<7d} "
                         + chance.choice((f"({pid:7d}) ", "(-------) ")) * tgid + f"[{cpu:03d}] "
                         + f"{flags(chance, width)} " * irq_info
                         + (f"{ns:12d}" if counter else seconds(ns, 6)) + f": {text}")
        lines += [f" => {frame}" for frame in frames]
        events.append(expected("ftrace", ns, cpu, [comm.strip(), f"pid={pid}", text], frames))
    assert_read_as("\n".join(lines) + "\n", events)


@pytest.mark.parametrize("seed", SEEDS)
def test_trace_cmd_columns(seed):
    chance = random.Random(seed)
    latency, full, diff, counter, header = (chance.random() < 0.5 for _ in range(5))
    width, instance = chance.choice((5, 6)), chance.choice(("", "inst: "))
    lines, events = ["cpus=1024"] * header, []
    for ns, cpu, comm, pid, text, frames in samples(chance, 1 if full or counter else 1000, True):
        comm = comm[:8] if latency else comm
        name, _, rest = text.partition(" ")
        # The last flag is a digit on most lines, and then runs into a long count of ticks.
        state = flags(chance, width - 1) + (chance.choice(".12") if events else ".")
        lines.append(instance
                     + (f"{comm:>8}-{pid:<5d} {cpu:3d}{state}" if latency
                        else f"{comm:>16}-{pid:<5d} [{cpu:03d}]")
                     + (f"{ns:12d}" if counter else " " + seconds(ns, 9 if full else 6)) + ": "
                     + f"{f'(+{ns % 99991})' if events else '':8} " * diff + f"{name:21} {rest}")
        lines += [f"=> {frame}" for frame in frames]
        events.append(expected("ftrace", ns, cpu,
                               [instance.strip(), comm.strip(), f"pid={pid}", text], frames))
    assert_read_as("\n".join(lines) + "\n", events)


@pytest.mark.parametrize("seed", range(2 * len(SEEDS)))
def test_perf_columns(seed):
    chance = random.Random(seed)
    on = {column for column in "comm pid tid cpu misc tod period ns chains header".split()
          if chance.random() < 0.55}
    width = chance.choice((5, 7))       # perf widened its ids
    lines, events = ["# ========", "# perf version : 6.1", "# ========", "#"] * ("header" in on), []
    for ns, cpu, comm, tid, text, frames in samples(chance, 1 if "ns" in on else 1000,
                                                    "chains" in on):
        ids = (f"{77:{width}d}/{tid:<{width}d} " if {"pid", "tid"} <= on
               else f"{tid:{width}d} " if {"pid", "tid"} & on else "")
        period = "250000" * ("period" in on)
        lines.append((f"{comm} " if "chains" in on else f"{comm:>16} ") * ("comm" in on) + ids
                     + f"[{cpu:03d}] " * ("cpu" in on)
                     + f"{chance.choice(('K', 'U', 'Sp', 'gM')):6}" * ("misc" in on)
                     + "2026-12-25 11:39:34.000672 " * ("tod" in on)
                     + seconds(ns, 9 if "ns" in on else 6) + ": "
                     + f"{period:>10} " * bool(period) + text)
        lines += [f"\t{0x401100:16x} {frame} (/bin/a)" for frame in frames] + [""] * bool(frames)
        events.append(expected(
            "perf", ns, cpu * ("cpu" in on),
            [comm * ("comm" in on), f"pid={tid}" * bool(ids), period, text],
            [f"401100 {frame} (/bin/a)" for frame in frames]))
    assert_read_as("\n".join(lines) + "\n", events)


def test_perfs_latency_layout_has_a_bare_cpu():
    assert_read_as("  sensor   410   3    50.000100: cycles:\n",
                   [(50000100000, 3, "[perf] sensor pid=410 cycles:")])


def test_perf_name_that_ends_in_a_number_on_every_line():
    assert_read_as("   Web Content 2 [003]    50.000100: cycles:\n",
                   [(50000100000, 3, "[perf] Web Content 2 cycles:")])


def stored(*names: str) -> list[tuple[int, int, str]]:
    """Microseconds since the first event, CPU and message, of files that must cause no note."""
    events, said = merged(*(LAYOUTS / name for name in names))
    assert said == ""
    per_us = 2000 if len(names) > 1 else 1000
    return [((time - events[0][0]) // per_us, cpu, text) for time, cpu, text in events]


def test_stored_layouts():
    assert stored("rt-seven-flags.txt") == [
        (0, 3, "[ftrace] sensor pid=410 job_begin: id=1"),
        (50, 1, "[ftrace] logger pid=522 job_begin: id=2"),
        (300, 3, "[ftrace] sensor pid=410 job_end: id=1"),
        (850, 1, "[ftrace] logger pid=522 job_end: id=2")]
    assert [(us, text.count(".so")) for us, _, text in stored("perf-short-fraction.txt")] == [
        (0, 1), (499, 2), (1000, 1)]
    assert stored("perf-misc-column.txt") == [
        (0, 3, "[perf] sensor pid=410 syscalls:sys_enter_read: fd: 0x00000003"),
        (50, 1, "[perf] logger pid=522 syscalls:sys_enter_read: fd: 0x00000004")]
    assert [event[:2] for event in stored("latency-format.txt")] == [(0, 2), (140, 2), (165, 2)]
    assert [text for _, _, text in stored("ts-diff.txt")] == [
        f"[ftrace] sensor pid=410 job_tick: id={n}" for n in (1, 2, 3)]
    assert [text for _, _, text in stored("two-line-message.txt")] == [
        rf"[ftrace] sensor pid=410 bprint: poll_queue: head={n}\x0a tail=9" for n in (3, 4)]


def test_trace_cmds_first_frame_is_a_frame():
    assert_read_as("  sh-9  [001] 5.000001: kernel_stack:   \t=> inner\n\t=> outer\n",
                   [(5000001000, 1, "[ftrace] sh pid=9 kernel_stack: stack=inner <- outer")])


def test_overwritten_events_of_the_latency_format():
    text = (LAYOUTS / "latency-format.txt").read_text().replace("#\n", "# latency: 9 us, #3/10,\n")
    assert "events were lost: 7" in merged("-", stdin=text)[1]


def test_clock_of_an_old_trace_dat():
    assert [event[0] for event in stored("old-trace-cmd.dat")] == [0, 1000]
    assert [event[0] for event in stored("old-trace-cmd.tt", "old-trace-cmd.dat")] == [0, 500, 1000]


def test_times_that_count_from_their_own_start_are_not_merged_blindly():
    save("run.tt", trace([(5, 0, "ours")], clocks=[dict(ticks=0, sched_clock=0)]))
    latency = LAYOUTS / "latency-format.txt"
    assert "count from the start" in refusal("run.tt", latency)
    events, _ = merged("run.tt", latency, "--clock", f"{latency}=sched_clock",
                       "--offset", f"{latency}=1us")
    assert [event[0] for event in events] == [5, 1000, 141000, 166000]
    deltas = "".join(f"  sh     9     0.{us:06d}: cycles:\n" for us in (0, 50, 20))
    assert "--deltatime" in refusal("-", stdin=deltas)


def test_flag_that_cannot_be_told_from_the_ticks_is_refused():
    assert "without -l" in refusal("-", stdin="cpus=1\n  sh-9   0d..21141095802526: a: b\n")


@pytest.mark.parametrize("text", [
    (LAYOUTS / "perf-without-times.txt").read_text(),
    "# ========\n# captured on : today\n" + (LAYOUTS / "perf-without-times.txt").read_text(),
    "# tracer: nop\n#\nsched_wakeup: comm=a pid=7\n", "sched_wakeup: comm=a pid=7\n"],
    ids=["perf", "perf-header", "no-context-info", "trace_pipe"])
def test_text_without_time_stamps_is_refused(text):
    assert "no time stamps" in refusal("-", stdin=text)


def test_header_decides_the_format():
    perf = "  sh     9 [001]     5.000003: cycles:\n"
    events, said = merged("-", stdin="# tracer: nop\n  sh-9  [001] 5.000001: a: b\n" + 3 * perf)
    assert events == [(5000001000, 1, "[ftrace] sh pid=9 a: b")] and "skipped 3 lines" in said
    assert_read_as("# ========\n# captured on : today\n  pool-1 [001] 5.000001: a:\n",
                   [(5000001000, 1, "[perf] pool-1 a:")])


@pytest.mark.parametrize("good, damaged, frame", [
    ("  sh-9  [001] 5.000001: a: b", "  sh-9  [001] 5.00?002: a: b", " => fn"),
    ("  sh-9  [001] 5.000001: print: b", "  sh-9  [0?1] 5.000002: a: b", " => fn"),
    ("sh     9 [001]     5.000001: a:", "sh     9 [001]     5.00?002: a:", "\t  a1 fn (/b)"),
    ("sh     9 [001]     5.000001: a:", "   dd    9 [001]  5.00?002: a:", "\t  a1 fn (/b)"),
    ("sh     9 [001]     5.000001: a:", "sh     9 [001] ?  5.000002: a:", "\t  a1 fn (/b)")])
@pytest.mark.parametrize("frames", [0, 1])
def test_damaged_sample_lends_nothing_to_the_one_before(good, damaged, frame, frames):
    whole = f"{good}\n" + f"{frame}\n" * frames
    events, said = merged("-", stdin=f"{whole}{damaged}\n{frame}\n{whole}")
    assert events == 2 * merged("-", stdin=whole)[0] and "skipped 2 lines" in said


@pytest.mark.parametrize("first, rest", [
    ("  sh-9  [001] ..... 5.000001: tracing_mark_write: a", "b=1"),
    ("  sh-9  [001] ..... 5.000001: poll_queue: a", "\tb=1"),
    ("              sh     9 [001]     5.000001: demo:dump: a", "  b=1")])
def test_message_of_two_lines(first, rest):
    result = ttmerge("-", "-f", "raw", stdin=f"{first}\n{rest}\n")
    assert result.stdout.endswith(rf": a\x0a{rest}" + "\n") and result.stderr == ""
