# SPDX-License-Identifier: GPL-2.0
"""timetrace_user.h and its collector, without the module.  The program is test/programs/traced.c.

Under root, everything runs as nobody, so a module in this machine's kernel is out of its reach.
"""

import json
import os
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

import native
from lab.build import host_tt
from native import CHECKOUT
from scripts.support import FIXTURES, ttmerge, ttreport
from traces import Trace, by_thread

AS_USER = dict(user=65534, group=65534, extra_groups=[]) if os.geteuid() == 0 else {}
INCLUDE = f"-I{CHECKOUT}/user"
PATIENCE = 120


class Place:
    def __init__(self, directory, programs):
        self.directory = directory
        self.env = {"PATH": f"{programs}:{os.defpath}"}
        self.started = []

    def start(self, command):
        process = subprocess.Popen(["sh", "-c", f"exec {command}"], cwd=self.directory, text=True,
                                   env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, **AS_USER)
        self.started.append(process)
        return process

    def run(self, command, status=0):
        process = self.start(command)
        self.output, self.said = process.communicate(timeout=PATIENCE)
        assert process.returncode == status, self.said
        return self.output

    def trace(self, name="t"):
        data = (self.directory / name).read_bytes()
        if data.startswith(b"cpu_khz"):
            return Trace(data.decode(errors="replace"))
        text = subprocess.check_output([host_tt(), "print", self.directory / name],
                                       errors="replace")
        return Trace.of_stream(text)

    def record(self, command, options="", status=0):
        self.run(f"tt record -o t {options} -- {command}", status)
        return self.trace()

    def watch(self, options):
        tt = self.start(f"tt record {options}")
        while "recording until" not in (line := tt.stderr.readline()):
            assert line
        return tt

    def obeying(self, start=""):
        program = self.start(f"{start} traced obeys")
        assert program.stdout.readline() == "ready\n"
        return program

    def compile(self, compiler, source, *arguments):
        return subprocess.run([*compiler.split(), INCLUDE, *arguments, "-"], input=source,
                              text=True, cwd=self.directory, capture_output=True)


def tell(program, *lines):
    for line in lines:
        print(line, file=program.stdin, flush=True)
        assert program.stdout.readline() == "ready\n"


def end(tt):
    tt.send_signal(signal.SIGINT)
    said = tt.communicate(timeout=PATIENCE)[1]
    assert tt.returncode == 0, said
    return said


def only_thread(trace):
    [messages] = by_thread(trace).values()
    return messages


def counted(last, first=1):
    return [f"count {n}" for n in range(first, last + 1)]


def mixed(last):
    return [[f"copied {n}", f"narrow {n}", f"wide {n} {-n} {n << 40}"][n % 3]
            for n in range(1, last + 1)]


@pytest.fixture(scope="module")
def programs():
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        shutil.copy(host_tt(sanitized=True), directory)
        for source in "test/programs/traced.c", "examples/user/server.c":
            subprocess.run(["gcc", "-O2", "-Wall", "-Werror", INCLUDE, CHECKOUT / source, "-o",
                            Path(directory, Path(source).stem)], check=True)
        yield directory


@pytest.fixture
def place(programs, tt_on_the_path):
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        place = Place(Path(directory), programs)
        place.env["ASAN_OPTIONS"] = "detect_leaks=0"
        yield place
        for process in place.started:
            process.kill()
            process.communicate()


both_forms = pytest.mark.parametrize("form", ["", "--stream"])


@both_forms
def test_formats_follow_the_kernels_rules(place, form):
    assert only_thread(place.record("traced formats", form)) == [
        "earlier 1", "none", "-1 2 ff z", "-1099511627776 7 0000000000001234 -3", "<?> and     9%",
        r"two\x0alines \x1b[2J", r"\x5bperf] sched_switch prev_pid=1 next_pid=2", "tt_begin outer",
        "tt_begin made at run time", "tt_end", "tt_end"]
    assert re.fullmatch("tt: recording only the events of programs, since .*\n"
                        "tt: saved 11 events to t; none was lost\n", place.said)
    report = ttreport("spans", place.directory / "t").stdout
    assert re.search(r"^ +1 .*  outer\n +1 .*    made at run time$", report, re.M)
    exported = json.loads(ttmerge("-f", "json", place.directory / "t").stdout)["traceEvents"]
    assert "outer" in [item["name"] for item in exported if item["ph"] in "BX"]


def test_times_are_real(place):
    before = time.time_ns()
    trace = place.record("sh -c 'traced count 1; sleep 0.3; traced count 1'")
    first, second = ((event.ticks - trace.clocks[0]["ticks"]) * 10**9 // trace.hz
                     + trace.clocks[0]["real"] for event in trace.events)
    assert before < first < second - 300_000_000 and second < time.time_ns()


@both_forms
def test_threads_that_have_ended_keep_their_events(place, form):
    trace = place.record("traced threads 200", form)
    assert list(by_thread(trace).values()) == [counted(100)] * 200 and not trace.lost()


@both_forms
def test_a_ring_that_laps_keeps_the_newest_and_counts_the_rest(place, form):
    trace = place.record("traced mixed 100000", f"{form} -b 256")
    messages, every = only_thread(trace), mixed(100000)
    assert messages[-50:] == every[-50:] and set(messages) <= set(every)
    assert trace.lost() == {"overwritten": 100000 - len(messages)}
    assert "none was lost" not in place.said and "overwritten in their threads' rings" in trace.text


def test_ended_threads_give_way_when_memory_is_used_up(place):
    trace = place.record("sh -c 'for n in $(seq 50); do traced count 16000; done'")
    assert trace.lost() == {"overwritten": 800_000 - len(trace.events)}
    assert len(trace.events) > 500_000 and "for which tt had no room" in place.said


def test_signal_handlers_interrupt_events(place):
    trace = place.record("traced signals 100", "-b 65536")
    offered, shown = sum(map(int, place.output.split())), [m.split() for m in only_thread(trace)]
    assert len(shown) + trace.counts["overwritten"] == offered and not trace.counts["torn"]
    assert all(a == c == b[1:] for _, a, b, c in shown)
    for kind, last in zip(("count", "signal"), map(int, place.output.split())):
        numbers = [int(a) for name, a, _, _ in shown if name == kind]
        assert numbers == list(range(last - len(numbers) + 1, last + 1)) and numbers


@both_forms
def test_fork_and_exec(place, form):
    assert list(by_thread(place.record("traced forks", form)).values()) == [
        ["parent before", "parent after"], ["child", *counted(2)], ["raw child"]]


def test_a_signal_handler_may_fork(place):
    assert place.record("traced splits 40").events


def test_a_thread_that_cannot_have_a_ring_is_counted(place):
    assert not place.record("traced cramped").events and "threads whose rings" in place.said


@pytest.mark.parametrize("fatal", [signal.SIGSEGV, signal.SIGKILL])
def test_a_crash_leaves_the_last_events(place, fatal):
    assert only_thread(place.record(f"traced crashes {fatal:d}", status=128 + fatal)) == counted(3)


def test_no_system_call_follows_the_first_event(place):
    assert only_thread(place.record("traced confined 900")) == ["first", *mixed(900)]


@both_forms
def test_a_freeze_keeps_what_the_program_goes_on_to_overwrite(place, form):
    trace = place.record("traced freezes 1000000", f"{form} -b 64")
    assert only_thread(trace) == [*counted(5), "timetrace frozen"]
    assert "none was lost" in place.said and not trace.gaps()


def test_repeat(place):
    program = place.obeying()
    tt = place.watch(f"-P {program.pid} --repeat 2 -o t")
    tell(program, 1, "freeze")
    assert "saved 2 events to t.1" in tt.stderr.readline()
    while not (place.directory / "t.2").exists():       # a freeze during the save does nothing
        tell(program, 2, "freeze")
    assert tt.wait(PATIENCE) == 0
    assert only_thread(place.trace("t.1")) == ["told 1", "timetrace frozen"]
    assert set(only_thread(place.trace("t.2"))) <= {"told 2", "timetrace frozen"}


def test_recordings_come_and_go_in_a_running_program(place):
    program, bystander = place.obeying(), place.obeying()
    tell(program, 1)
    first = place.watch(f"-P {program.pid} -o first")
    tell(program, 2)
    second = place.watch(f"-P {program.pid} --stream -o second")
    tell(program, 3)
    tell(bystander, 99, "freeze")
    assert "none was lost" in end(first)
    tell(program, 4)
    assert "none was lost" in end(second)
    for _ in range(10):
        killed = place.watch(f"-P {program.pid}")
        killed.kill()
        killed.wait()
        tell(program, 5)
    third = place.watch(f"-P {program.pid} -o third")
    tell(program, 6, "close", 7)
    program.stdin.close()
    program.stdin = None
    assert third.wait(PATIENCE) == 0
    assert [only_thread(place.trace(name)) for name in ("first", "second", "third")] == [
        ["told 2", "told 3"], ["told 3", "told 4"], ["told 6", "told 7"]]


def test_save_copies_a_recording_that_goes_on(place):
    program, name = place.obeying(), f"test-{os.getpid()}"
    tt = place.watch(f"-P {program.pid} --name {name}")
    place.run(f"tt record --name {name} -- true", status=1)
    assert "running already" in place.said
    for lines, wanted in ([1], ["told 1"]), ([2, "freeze", 3], ["told 2", "timetrace frozen"]):
        tell(program, *lines)
        place.run(f"tt save {name} -o t")
        assert only_thread(place.trace())[-len(wanted):] == wanted and "none was lost" in place.said
    assert len(place.trace().events) == 3
    end(tt)
    place.run(f"tt save {name}", status=1)
    assert "none of your recordings" in place.said


def test_a_program_without_the_environment_is_found_and_the_gap_is_told(place):
    tt = place.start(f"tt record -o t -- env -i PATH={place.env['PATH']} bash -c "
                     "'(for n in $(seq 100); do echo $n; sleep 0.03; done) | traced obeys 63<&0'")
    said = tt.communicate(timeout=PATIENCE)[1]
    assert only_thread(place.trace())[-1] == "told 100" and "went unwatched" in said


def test_what_needs_the_kernel_is_refused(place):
    for option in "-e sched", "-p p:vfs_read", "--sample 99", "--cpus 0":
        place.run(f"tt record {option} -- touch ran", status=1)
        assert re.search("module is not loaded|run tt as root", place.said)
    assert not list(place.directory.iterdir())
    assert not place.record("true").events and "no program has recorded" in place.said


def test_a_program_is_the_same_without_a_recording(place):
    for words in "formats", "threads 8", "forks", "freezes 9", "signals 5":
        place.run(f"traced {words}")
    place.run("env TIMETRACE_KEYS=12345,nonsense,,ffffffffffffffff traced threads 8")
    place.run("sh -c 'ulimit -n 4; ulimit -f 0; traced formats'")


@pytest.mark.parametrize("form, seed", [("", 1), ("--stream", 2), ("--stream -b 64", 3)])
def test_a_hostile_program_spoils_only_its_own_events(place, form, seed):
    trace = place.record(f"sh -c 'traced hostile {seed} & echo $!; traced count 50; wait'", form)
    threads = by_thread(trace)
    threads.pop(int(place.output), None)
    assert list(threads.values()) == [counted(50)] and "none was lost" not in place.said
    assert {event.cpu for event in trace.events} == {9999}
    ttreport("summary", place.directory / "t")


LIBRARY = """#include <timetrace_user.h>
    #ifdef __cplusplus
    template<class T> inline void shared(T n) { tt_record("inline %d", (int)n); }
    extern "C"
    #else
    #define shared(n) tt_record("inline %d", n)
    #endif
    void NAME(void);
    void NAME(void) { tt_begin("library"); shared(N); tt_end(); }
"""
MAIN = """#include <dlfcn.h>
    #include <timetrace_user.h>
    void file(void), linked(void);
    int main(void) {
        tt_record("main"); file(); linked();
        for (int i = 0; i < 2; i++) {
            void *library = dlopen("./loaded.so", RTLD_NOW), (*loaded)(void);
            *(void **)&loaded = dlsym(library, "loaded");
            loaded();
            dlclose(library);
        }
        tt_record("main again");
        return 0;
    }
"""
STRICT = "-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -pedantic -Werror"


@pytest.mark.parametrize("compiler", ["gcc -x c -std=c99 -O0", "clang -x c -O2",
                                      "g++ -x c++ -std=c++11 -O2", "clang++ -x c++ -std=c++20 -O0"])
def test_files_and_libraries(place, compiler):
    for n, (name, flags) in enumerate([("file", "-c"), ("linked", "-shared"),
                                       ("loaded", "-shared -fvisibility=default")]):
        done = place.compile(f"{compiler} {STRICT} -fPIC {flags}", LIBRARY, f"-DNAME={name}",
                             f"-DN={n}", "-o", name + (".o" if flags == "-c" else ".so"))
        assert (done.returncode, done.stderr) == (0, "")
    done = place.compile(f"gcc {STRICT} -o main -Wl,--no-as-needed file.o ./linked.so -x c", MAIN)
    assert (done.returncode, done.stderr) == (0, "")
    assert only_thread(place.record("./main")) == [
        "main",
        *(text for n in (0, 1, 2, 2) for text in ("tt_begin library", f"inline {n}", "tt_end")),
        "main again"]


@pytest.mark.parametrize("flags", ["", "-DTIMETRACE_DISABLE"])
@pytest.mark.parametrize("call, complaint", [
    ('tt_record("%d", 1L)', "format"), ('tt_record("%d %d", 1)', "format"),
    ('tt_record("%d%d%d%d%d", 1, 2, 3, 4, 5)', "at most four")])
def test_the_compiler_checks_formats(place, flags, call, complaint):
    done = place.compile(f"gcc -x c -Wall -Werror -fsyntax-only {flags}",
                         f"#include <timetrace_user.h>\nvoid f(void) {{ {call}; }}")
    assert done.returncode and complaint in done.stderr


def test_disabled_it_leaves_no_code(place):
    place.compile("gcc -x c -O2 -c -DTIMETRACE_DISABLE -DNAME=f -DN=1 -o f.o", LIBRARY)
    assert place.run("nm f.o").split()[1:] == ["T", "f"]


def test_a_program_of_the_first_release_is_still_collected(place):
    """Programs outlive releases, so the fixture is the header."""
    subprocess.run(["gcc", "-O2", f"-I{FIXTURES}/user-v1", CHECKOUT / "examples/user/server.c",
                    "-o", place.directory / "old"], check=True)
    messages = only_thread(place.record("./old 1e9"))
    assert messages[1:6] == ["tt_begin request", "request 1 has 32768 bytes", "tt_begin store",
                             "tt_end", "tt_end"] and len(messages) == 501


def test_a_stored_stream_has_its_programs_events(tt_on_the_path):
    stream, text = FIXTURES / "programs.bin", FIXTURES / "programs.tt"
    assert subprocess.check_output([host_tt(), "print", stream]) == text.read_bytes()
    assert re.search(r"^ *100 .* request\n *100 .* store$", ttreport("spans", stream).stdout, re.M)


def test_the_readme(place):
    section = (CHECKOUT / "README.md").read_text().partition("## In your own program")[2]
    for name in "user", "examples", "scripts":
        shutil.copytree(CHECKOUT / name, place.directory / name)
    (place.directory / "tools").symlink_to(place.env["PATH"].partition(":")[0])
    for command in re.search(r"```sh\n(.*?)```", section, re.S)[1].splitlines():
        if not command.startswith("make"):
            output = place.run(f"sh -c '{command.partition('#')[0]}'")
    assert re.search(r"tt_begin store pid=\d+\n.* tt_end pid=", output)


def fuzz_seed():
    """Two entries, and a ring with an event of each kind."""
    entries = bytes(32) + struct.pack("=8xHBBB19s8xHBBB11s", 8, 5, 2, 0, b"%llu %pS", 4, 2, 0, 0,
                                      b"span")
    slots = [(4 << 11 | 3, bytes(16)), (8 << 11 | 1, b""), (3 << 11 | 1, b""),
             (2 << 11 | 7, struct.pack("=QQ", 1, 5)), (0, b""), (0, b"")]
    ring = b"".join(struct.pack("=II8s16s", 0, id and id | 1 << 31, b"%d\1", words)
                    for id, words in slots)
    return entries.ljust(256, b"\0") + struct.pack("=QQ48x", len(ring), 2) + ring


def test_fuzz(tmp_path):
    """FUZZ_SECONDS=600 makes this long and unseeded."""
    sources = ("tools/user/ring.c", "tools/user/message.c", "tools/added/store.c",
               "tools/addresses.c", "tools/util.c", "common/decode/*.c")
    native.fuzz(tmp_path, Path(__file__).with_name("user_fuzz.c"), sources, [fuzz_seed()], 50000)
