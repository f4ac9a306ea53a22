# SPDX-License-Identifier: GPL-2.0
"""As test/guest/test_samples.py, for shares and times, odd programs, and a machine in trouble."""

import json
import random
import re

import pytest

from lab import boot, host
from samples import (HEAVY, ONLY_DEBUG_FRAME, Programs, by_comm, check_chains,
                     check_inside_interrupts, check_unnamed, printed, samples_of, user_chains)
from scripts.support import ttreport
from traces import CTL, read_file

pytestmark = pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12")
on_x86 = pytest.mark.kernels("x86_64-6.12")

RATE = "/proc/sys/kernel/perf_event_max_sample_rate"


@pytest.fixture(scope="module")
def counting(kernel):
    """A nanosecond is an instruction here, so the host's load changes no figure."""
    with boot(kernel, cpus=1, icount=True) as guest:
        guest.insmod("timetrace")
        yield guest


@pytest.fixture
def programs(counting, tmp_path):
    counting.sh("rm -rf /tmp/* /usr/lib/debug")
    return Programs(counting, tmp_path)


def record(guest, script, options="--sample 999"):
    guest.put("/tmp/script", script)
    guest.sh(f"cd /tmp; tt record {options} -o t -- sh -e script")
    return printed(guest, "/tmp/t") if "--stream" in options else read_file(guest, "/tmp/t")


@pytest.mark.parametrize("options", ["-e delays -F", "-e delays -F --stream"])
def test_shares_and_times(counting, options):
    trace = record(counting, "sampled 10", options)
    samples = by_comm(trace)["sampled"]
    heavy, light = check_chains(samples)
    assert len(samples) == pytest.approx(400, rel=0.03)
    assert heavy + light > 340 and heavy / (heavy + light) == pytest.approx(0.75, abs=0.03)
    check_inside_interrupts(trace)
    assert not trace.gaps() and "# late:" not in trace.text


def test_ways_to_run(counting, programs):
    programs.build("plain")
    programs.build("library.so", "-shared", "-fPIC")
    counting.sh("cd /tmp; for name in thread fork signal vdso loads brief older; do "
                "ln -s plain $name; done; ./older 1000 >/dev/null 2>&1 &")
    found = by_comm(record(counting, """usleep 300000; kill $(pidof older)
        for mode in thread fork signal vdso; do ./$mode 2 $mode; done
        ./loads 2 /tmp/library.so; ./brief 1"""))
    for name in "fork", "loads", "brief", "older":
        check_chains(found[name])
    check_chains(found["thread"], "in_thread")
    check_chains(found["signal"], "in_handler")
    assert all("main" in chain for chain in user_chains(found["signal"]) if "outer" in chain)
    timing = [chain for chain in user_chains(found["vdso"]) if "ask_time" in chain]
    assert len(timing) > 70 and any(chain.index("ask_time") > 1 for chain in timing)


def test_debug_files(counting, programs):
    programs.build("full", *ONLY_DEBUG_FRAME)
    programs.build("no_id", "-Wl,--build-id=none")
    programs.build("other", "-O1")
    for source, name in ("full", "by_id"), ("no_id", "by_sum"), ("no_id", "bad_sum"):
        programs.strip(source, name)
    programs.put("by_id.debug", programs.path_by_id("by_id"))
    programs.put("by_sum.debug", "/usr/lib/debug/tmp/by_sum.debug")
    programs.put("other", "/tmp/bad_sum.debug")
    programs.build("plain")
    programs.strip("plain", "bad_id")
    programs.put("other", "/tmp/bad_id.debug")
    counting.sh("mkdir /tmp/.debug; mkfifo /tmp/.debug/bad_id.debug; "
                "ln -s bad_sum.debug /tmp/.debug/bad_sum.debug")
    found = by_comm(record(counting, "./by_id 1; ./by_sum 1; ./bad_sum 1; ./bad_id 1"))
    check_chains(found["by_id"])
    check_chains(found["by_sum"])
    check_unnamed(found["bad_sum"], "bad_sum", programs.range_of("no_id", "heavy"))
    check_unnamed(found["bad_id"], "bad_id", programs.range_of("plain", "heavy"))


def test_files_that_change(counting, programs):
    programs.build("plain")
    programs.run("objcopy", "--redefine-sym", "heavy=second", "plain", "renamed")
    programs.put("renamed")
    # While tt is stopped, it cannot look at a file before that has changed.
    found = by_comm(record(counting, """
        for name in removed again replaced piped; do cp plain $name; done
        ./removed 10 & usleep 5000; rm removed; wait
        ./again 8; usleep 200000; cp renamed again; ./again 8; usleep 200000
        kill -STOP $PPID
        ./replaced 1; cp renamed replaced
        ./piped 1; rm piped; mkfifo piped
        kill -CONT $PPID"""))
    check_chains(found["removed"])
    leaves = [chain[0] for chain in user_chains(found["again"]) if chain[1:2] == ["middle"]]
    leaves = [leaf for leaf in leaves if leaf in ("heavy", "second")]
    assert leaves == sorted(leaves) and min(map(leaves.count, ("heavy", "second"))) > 200
    for name in "replaced", "piped":
        check_unnamed(found[name], name, programs.range_of("plain", "heavy"))
        assert not any("second" in each.frames() for each in found[name])


@on_x86
def test_a_container_on_an_overlay(counting, programs):
    programs.build("plain")
    counting.modprobe("overlay")
    found = by_comm(record(counting, """mkdir -p lower/tmp upper work root
        cp -r lib lower/tmp; cp /bin/busybox lower; cp plain lower/old
        unshare -m -p -f sh -ec '
            mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none root
            cp plain root/brief; cd root; chroot . /busybox sh -c "/old 4; /brief 1; /old 8; :"'
        """))
    check_chains(found["old"])
    check_chains(found["brief"])


@on_x86
def test_names(counting, programs):
    host.need("g++")
    programs.build("cxx", compiler="g++")
    programs.build("plain")
    odd = 'a;b "c" \\ stack=1 pid=2\n] timetrace frozen'
    # Each part of this name is twice the part before.
    bomb = "_Z1f1AI1BS0_E" + "".join(f"S_IS{n:X}_S{n:X}_E" for n in range(1, 16)) + "".join(
        f"S_IS{c}_S{c}_E" for c in "GHIJKLMNOPQRSTUVWXYZ")
    programs.run("objcopy", "--redefine-sym", f"heavy={odd}", "--redefine-sym", f"middle={bomb}",
                 "plain", "odd")
    programs.put("odd")
    found = by_comm(record(counting, "./cxx 1; ./odd 1"))
    check_chains(found["cxx"], heavy=[*HEAVY[:2], "space::Box<unsigned long, 40>::operator()",
                                      "outer"])
    chain = next(chain for chain in user_chains(found["odd"]) if chain[0] == odd)
    assert re.fullmatch(r"f\(A<B, B>.{300,}\.\.\.", chain[1]) and chain[2] == "outer"


def test_damaged_files(counting, programs):
    """The kernel and the loader look only at what comes before .eh_frame, and at the data."""
    programs.build("plain", "-g", "-fno-asynchronous-unwind-tables", "-fexceptions")
    programs.build("debug", *ONLY_DEBUG_FRAME)
    chance = random.Random(1)
    for number in range(40):
        name = ("plain", "debug")[number % 2]
        data = bytearray((programs.folder / name).read_bytes())
        parts = [(int(start, 16), int(size, 16)) for start, size in re.findall(
            r"\.(?:eh_frame|eh_frame_hdr|debug_frame|symtab|shstrtab) +\w+ +\w+ (\w+) (\w+)",
            programs.run("readelf", "-SW", name))]
        headers = int.from_bytes(data[40:48], "little")
        start, size = chance.choice([*parts, *[(headers, len(data) - headers)] * 2])
        for _ in range(size // 16 + 1):
            data[start + chance.randrange(size)] = chance.randrange(256)
        counting.put(f"/tmp/bad{number}", bytes(data[:headers + 99] if number < 2 else data),
                     mode=0o755)
    found = by_comm(record(counting, "for bad in bad*; do ./$bad 1; done", "--sample 299"))
    assert all(len(found[f"bad{number}"]) > 8 for number in range(40))


def test_scope(counting):
    counting.sh("ln -sf /usr/bin/sampled /tmp/other; /tmp/other 1000 >/dev/null 2>&1 &")
    try:
        assert by_comm(record(counting, "sampled 2", "-F --sample 999")).keys() <= {
            "sampled", "sh", "tt"}
        assert by_comm(record(counting, "sampled 2", "-P $(pidof other) --sample 999")).keys() == {
            "other"}
        assert by_comm(record(counting, "sampled 2", "-F -e delays")).keys() >= {"sampled", "other"}
        assert not samples_of(record(counting, "sampled 1", "--sample 0 -e delays"))
    finally:
        counting.sh("kill $(pidof other)")


def test_only_the_time_that_the_rings_cover(counting):
    trace = record(counting, "sampled 5", "-b 2048 -e delays")
    taken = trace.text.count("function=perf_swevent_hrtimer")
    assert trace.counts["overwritten"] and 10 < taken < 150
    assert len(samples_of(trace)) == pytest.approx(taken, abs=1)


def test_a_freeze_ends_the_samples_of_a_stream(counting):
    trace = record(counting, f"sampled 0 realtime; sampled 1; echo freeze >{CTL}; sampled 2",
                   "--stream --sample 999")
    assert trace.messages[-1] == "timetrace frozen"
    assert len(by_comm(trace)["sampled"]) == pytest.approx(40, abs=4)


@pytest.mark.parametrize("options", ["--sample 999", "--sample 999 --stream -e sched"])
def test_a_real_time_hog_costs_no_sample(counting, options):
    trace = record(counting, "sampled 0 realtime; sampled 18", options)
    assert len(by_comm(trace)["sampled"]) == pytest.approx(720, rel=0.02)
    assert not trace.gaps() and "# late:" not in trace.text


@pytest.mark.parametrize("options", ["--sample 10000", "--sample 10000 --stream"])
def test_losses_are_counted(counting, options):
    trace = record(counting, "kill -STOP $PPID; sampled 5; kill -CONT $PPID", options)
    [lost] = re.findall(r"# incomplete: .*could not keep up: (?:up to )?(\d+)", trace.text)
    kept = len(by_comm(trace)["sampled"])
    assert int(lost) > 900 and int(lost) + kept == pytest.approx(2000, rel=0.1)


def test_work_after_a_long_idle_time_is_sampled_from_its_start(counting):
    trace = record(counting, "for _ in 1 2 3 4 5 6 7 8; do usleep 1650000; sampled 1; done")
    assert len(by_comm(trace)["sampled"]) == pytest.approx(320, abs=10)


def test_where_sampling_is_impossible(counting):
    for before, cause in (("unshare -p -f --mount-proc", "pid namespace"),
                          (f"echo 500 >{RATE};", "perf_event_max_sample_rate")):
        try:
            given, implied = (counting.run(f"{before} tt record {options} -o /tmp/t -- true")
                              for options in ("--sample 999", "-e delays"))
        finally:
            counting.sh(f"echo 100000 >{RATE}")
        assert (given.status, implied.status) == (1, 0)
        assert cause in given.stderr and cause in implied.stderr
        assert "sched_switch" in read_file(counting, "/tmp/t").text


@on_x86
def test_reports_read_a_stream_as_they_read_its_text(counting, tmp_path):
    trace = record(counting, "sampled 2; sampled 1 kernel", "--stream --sample 999")
    (tmp_path / "t").write_bytes(counting.get("/tmp/t"))
    (tmp_path / "text").write_text(trace.text)
    stream, text = (json.loads(ttreport("summary", tmp_path / name, "--json").stdout)
                    for name in ("t", "text"))
    assert stream == text


def test_cpus_come_and_go(kernel):
    with boot(kernel) as guest:
        guest.insmod("timetrace")
        online = "/sys/devices/system/cpu/cpu1/online"
        guest.sh(f"echo 0 >{online}; cd /tmp; ln -s /usr/bin/sampled first; ln -s first second")
        trace = record(guest, f"""echo 1 >{online}; sleep 1; taskset 2 ./first 8
            echo 0 >{online}; echo 1 >{online}; sleep 1; taskset 2 ./second 8; echo 0 >{online}""",
                       "--sample 499")
    for name in "first", "second":
        check_chains(by_comm(trace)[name])
    assert trace.gaps()[-1].endswith("had no samples for a moment: 2")
