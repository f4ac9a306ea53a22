# SPDX-License-Identifier: GPL-2.0
"""make demo: time a trap against a branch in real kernels, by counting instructions."""

import json
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from lab import Guest, LabError, boot

CHECKOUT = Path(__file__).resolve().parent.parent
OUTPUT = CHECKOUT / "build/demo"
KERNELS = ("ppc64le-6.12", "x86_64-6.12")

EXPERIMENT = """\
echo 0 > /proc/sys/debug/kprobes-optimization; echo timediff 20 > /proc/timetrace_ctl
echo 1 > /proc/sys/debug/kprobes-optimization; echo timediff 20 > /proc/timetrace_ctl
cat /proc/timetrace"""

# The medians, in timebase ticks, that came with the patch that brought optprobes to powerpc.
TRAP_2016, BRANCH_2016 = 498, 204


@dataclass(frozen=True)
class Outcome:
    kernel: str
    trace: str
    fork_site: str
    fork_trap: float
    fork_branch: float
    fork_samples: bytes


def progress(text: str) -> None:
    sys.stderr.write(f"demo: {text}\n")


def medians(trace: str) -> dict[str, float]:
    """The median ns of a pass, for "no probe" and for each mechanism that the trace names."""
    hz = int(re.findall(r" hz=(\d+)", trace)[0])
    passes: dict[str, list[int]] = {}
    mechanism = ""
    for label, value in re.findall(r"\] (.*?)(?: Diff = |: mechanism=)(\w+)$", trace, re.M):
        if label == "timediff":
            mechanism = value
        else:
            passes.setdefault(mechanism if label == "Time" else "no probe", []).append(
                int(value, 16))
    return {name: statistics.median(ticks) * 1e9 / hz for name, ticks in passes.items()}


def fork_site(guest: Guest) -> str:
    """A site that can be optimised, and that every fork passes: it is before the first choice."""
    straight = guest.sh("tt sites kernel_clone").partition("conditional branch")[0]
    offsets = re.findall(r"^(\+0x\w+) +branch", straight.rpartition(" ftrace ")[2], re.M)
    if not offsets:
        raise LabError(f"{guest.kernel.name} optimises no probe at the start of kernel_clone")
    return f"kernel_clone{offsets[len(offsets) // 2]}"


def run(kernel: str) -> Outcome:
    progress(f"{kernel}: booting")
    with boot(kernel, cpus=1, icount=True, product_only=True) as guest:
        guest.insmod("timetrace")
        trace = guest.sh(EXPERIMENT)
        site = fork_site(guest)
        progress(f"{kernel}: tt overhead {site} -- true")
        result = json.loads(guest.sh(f"tt overhead {site} --json -o /tmp/samples -- true"))
        return Outcome(kernel, trace, site, result["trap_ns"], result["branch_ns"],
                       guest.get("/tmp/samples"))


def excerpt(trace: str) -> str:
    """The header, and the events on either side of each mechanism's name."""
    lines = trace.splitlines()
    shown = [line for line in lines if "Diff" not in line and "timediff" not in line]
    for index, line in enumerate(lines):
        if "timediff" in line:
            shown += ["...", *lines[index - 2:index + 4]]
    return "\n".join(f"    {line}" for line in [*shown, "..."])


def row(label: str, *cells: str) -> None:
    print(f"{label:<36}" + "".join(f"{cell:>10}" for cell in cells))


def print_tables(outcomes: list[Outcome]) -> None:
    print("\nGuest instructions for one pass (medians). The ratio is net of no probe.\n")
    row("", "no probe", "trap", "branch", "ratio")
    for outcome in outcomes:
        ns = medians(outcome.trace)
        if "branch" not in ns:
            raise LabError(f"{outcome.kernel} did not optimise the probe")
        ratio = (ns["trap"] - ns["no probe"]) / (ns["branch"] - ns["no probe"])
        row(outcome.kernel, *(f"{ns[key]:.0f}" for key in ("no probe", "trap", "branch")),
            f"{ratio:.1f}")
    row("powerpc in 2016, ticks on hardware", "-", str(TRAP_2016), str(BRANCH_2016),
        f"{TRAP_2016 / BRANCH_2016:.1f}")

    print("\nThe 2016 experiment itself: a probe in the fork path, timed under real forks by\n"
          "`tt overhead SITE -- true`. Guest instructions, net of no probe.\n")
    row("", "trap", "branch", "ratio")
    for outcome in outcomes:
        row(f"{outcome.kernel:<13} {outcome.fork_site}", f"{outcome.fork_trap:.0f}",
            f"{outcome.fork_branch:.0f}", f"{outcome.fork_trap / outcome.fork_branch:.1f}")
    print("\nThese are counts of instructions, not times: QEMU ran with one instruction to the\n"
          "nanosecond. They hide what a trap costs a real CPU; `tt overhead` there shows that.")


def leave_files(outcomes: list[Outcome]) -> None:
    OUTPUT.mkdir(parents=True, exist_ok=True)
    for outcome in outcomes:
        (OUTPUT / f"{outcome.kernel}-timediff.tt").write_text(outcome.trace)
        (OUTPUT / f"{outcome.kernel}-fork.tt").write_bytes(outcome.fork_samples)
    first, page = outcomes[0], OUTPUT / "report.html"
    subprocess.run([sys.executable, CHECKOUT / "scripts/ttreport.py", "compare",
                    OUTPUT / f"{first.kernel}-fork.tt", "--html", page,
                    "--title", f"Trap against branch at {first.fork_site}, {first.kernel}",
                    "--note", "Times are guest instructions: 1 ns is 1 instruction.",
                    "--note", "Two more probes, of the same kind, read the counter around the "
                              "site. No probe Diff is what they cost by themselves. The headline "
                              "and the plot are net of that cost."], check=True)
    print(f"\nThe traces are in {OUTPUT}, and a page with plots is {page}")


def main() -> None:
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(run, KERNELS))
    print("\nIn each guest:\n")
    print("\n".join(f"    {line}" for line in EXPERIMENT.splitlines()))
    for outcome in outcomes:
        print(f"\nFrom {outcome.kernel}:\n\n{excerpt(outcome.trace)}")
    print_tables(outcomes)
    leave_files(outcomes)


if __name__ == "__main__":
    try:
        main()
    except (LabError, subprocess.CalledProcessError) as error:
        sys.exit(f"demo: {error}")
