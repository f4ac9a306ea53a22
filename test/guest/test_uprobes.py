# SPDX-License-Identifier: GPL-2.0
"""Probes on the functions of programs and libraries.  Most are on test/programs/probed.c."""

import re
import signal
import statistics

import pytest

from culprits import counting_guest, report
from lab import host
from matrix import every_arch, every_version, not_on_debug, slow_on
from probing import fields
from samples import Programs
from traces import PROBES, read_file

pytestmark = [every_arch, every_version]
quick_on_stock = slow_on("ppc64le-6.12", "arm64-6.12", "x86_64-6.1", "x86_64-7.3")

STATIC, LIBC = "/usr/bin/probed", "/tmp/lib/libc.so.6"
WORK = "n=$arg1:s32 text=+0($arg2):string name=+0(+8($arg3)):string"
THROWER = """
    extern "C" void qsort(void *, unsigned long, unsigned long,
                          int (*)(const void *, const void *));
    namespace shop {
    __attribute__((noipa)) int price(int n) { if (n < 0) throw n; return n + 1; }
    __attribute__((noipa)) int count(int n) { return n; }
    }
    int compare(const void *, const void *) { return shop::price(-1); }
    int main() {
        int pair[2] = { shop::price(1), shop::count(5) };
        try { qsort(pair, 2, sizeof(int), compare); } catch (int) { return 0; }
        return 1;
    }"""

LIBRARY = """
    extern "C" int price(int n) { throw n; }
    extern "C" int sort(int (*callback)()) { try { return callback(); } catch (int) { return 0; } }
    """
C_HOST = """
    int sort(int (*)(void)), price(int);
    int callback(void) { return price(-1) + 1; }
    int main(void) { return sort(callback); }"""

THREADS = """
    #include <pthread.h>
    #include <stdlib.h>
    pthread_barrier_t all_inside;
    __attribute__((noipa)) void *descend(void *depth) {
        if (!depth)
            return pthread_barrier_wait(&all_inside), NULL;
        char *volatile below = descend((char *)depth - 1);
        return below + 1;
    }
    int main(int argc, char **argv) {
        int count = atoi(argv[1]);
        pthread_t all[count];
        void *result;
        pthread_barrier_init(&all_inside, NULL, count);
        for (int i = 0; i < count; i++)
            pthread_create(&all[i], NULL, descend, (void *)49);
        for (int i = 0; i < count; i++)
            if (pthread_join(all[i], &result) || result != (void *)49)
                return 1;
    }"""
CANCELLER = """
    #include <pthread.h>
    #include <unistd.h>
    __attribute__((noipa)) void *work(void *is_cancelled) {
        if (is_cancelled)
            pause();
        pthread_exit(NULL);
    }
    int main(void) {
        pthread_t ended, cancelled;
        pthread_create(&cancelled, NULL, work, &ended);
        sleep(1);
        pthread_cancel(cancelled);
        pthread_create(&ended, NULL, work, NULL);
        return pthread_join(cancelled, NULL) || pthread_join(ended, NULL);
    }"""


class Files(Programs):
    def make(self, name, source, *flags, compiler="gcc"):
        """A position-independent program, from a path or from text."""
        if isinstance(source, str):
            (self.folder / "source.c").write_text(source)
            source = "source.c"
        self.run(compiler, "-O2", "-fPIE", *["-pie"] * ("-shared" not in flags), "-o", name, source,
                 *flags, f"-Wl,--dynamic-linker=/tmp/lib/{self.loader},-rpath=/tmp/lib,--as-needed")
        self.put(name)

    def put_unwinder(self):
        library = self.run("gcc", "-print-file-name=libgcc_s.so.1").strip()
        self.put(library, "/tmp/lib/libgcc_s.so.1")

    def make_probed(self):
        self.make("pie", host.CHECKOUT / "test/programs/probed.c")


@pytest.fixture
def files(loaded, tmp_path):
    loaded.sh("printf untouched >/tmp/text")
    return Files(loaded, tmp_path)


def options(*probes):
    return " ".join(f"-p '{probe}'" for probe in probes)


def record(guest, command, *probes, scope="-F"):
    """The hits as (name, fields), and what tt has said.  The command must succeed."""
    said = guest.sh(f"cd /tmp; tt record {scope} -o t {options(*probes)} -- {command} 2>&1")
    return [(message.split()[0], fields(message)) for message in read_file(guest, "/tmp/t").messages
            if " pid=" in message], said


def values(hits, name, *keys):
    return [" ".join(found[key] for key in keys) for each, found in hits if each == name]


def refusal(guest, probe):
    result = guest.run(f"cd /tmp; tt record -o t {options(probe)} -- touch ran")
    assert result.status == 1 and guest.sh(f"[ ! -e /tmp/ran ] && cat {PROBES}") == ""
    return result.stderr


@slow_on("arm64-6.12")
def test_a_program_and_its_library(loaded, files):
    files.make_probed()
    hits, said = record(loaded, "./pie calls", f"p:in ./pie:work {WORK}",
                        "r:/tmp/pie:wor[k]* $arg1:s32 $retval:s32",
                        f"r:{LIBC}:getenv name=+0($arg1):string $retval if name == \"unset\"")
    assert [name for name, _ in hits] == "in work in work work_more in work getenv".split()
    assert values(hits, "in", "n", "text", "name") == [
        '-1 "odd" "seven"', '0 "more" (fault)', '1 "untouched" (fault)']
    assert values(hits, "work", "arg1", "ret") == ["-1 -2", "0 0", "1 2"]
    assert values(hits, "getenv", "ret") == ["0x0"]
    inner, outer = hits[3][1], hits[4][1]
    assert 0 < int(inner["dur"]) < int(outer["dur"]) and int(inner["sp"], 0) < int(outer["sp"], 0)
    assert said.endswith("none was lost\n")


@quick_on_stock
def test_a_condition_freezes(loaded):
    hits, _ = record(loaded, "probed deep 9",
                     f"r:{STATIC}:descend $retval:s64 if ret == 3 do freeze",
                     f"r:all {STATIC}:descend $retval:s64")
    assert values(hits, "descend", "ret") == ["3"]
    assert values(hits, "all", "ret") in (["0", "1", "2"], ["0", "1", "2", "3"])


@quick_on_stock
def test_a_running_process_and_a_stranger(loaded):
    """The stranger loses its breakpoint at its first call, and the other at the end."""
    out = loaded.sh(f"""set -e; cd /tmp; mkfifo to1 from1 to2 from2
        probed serve <to1 >from1 & chosen=$!
        probed serve <to2 >from2 &
        exec 3>to1 4<from1 5>to2 6<from2
        ask='echo $0 >&3; head -n 1 <&4; echo 1$0 >&5; head -n 1 <&6'
        sh -c "$ask" 1
        tt record -P $chosen -o t -p 'r:{STATIC}:work $arg1:s32' -- sh -c "$ask" 2
        sh -c "$ask" 3""")
    results, codes = zip(*map(str.split, out.splitlines()))
    assert results == ("2", "22", "4", "24", "6", "26")
    assert [code == codes[0] for code in codes] == [True, True, False, True, True, True]
    assert re.findall(r"\] work pid.* arg1=(\d+)", loaded.sh("cat /tmp/t")) == ["2"]


@quick_on_stock
@not_on_debug
def test_a_path_in_a_container(loaded):
    """Its root is an overlay, and has a link that leads elsewhere on the host."""
    loaded.modprobe("overlay")
    loaded.sh(f"""set -e; cd /tmp; mkdir -p low/bin up work root; mkfifo to from
        cp {STATIC} low/bin/inside; ln -s /bin/inside low/app
        unshare -m -p -f sh -c 'mount -t overlay -o lowerdir=low,upperdir=up,workdir=work none root
            exec chroot root /app serve' <to >from &
        exec 3>to 4<from; echo 1 >&3; head -n 1 <&4
        tt record -o t -p "r:/proc/$(pidof app)/root/app:work \\$retval:s32" -- \\
            sh -c 'echo 2 >&3; head -n 1 <&4; echo 3 | probed serve'""")
    assert re.findall(r"\] work pid.* ret=(\d+)", loaded.sh("cat /tmp/t")) == ["4"]


@quick_on_stock
@pytest.mark.parametrize("words, returns, remark", [
    ("jumps 100", [0, 1], "left 300 calls unfinished"),
    ("deep 69", list(range(6, 70)), "missed 6 hits"),
    ("signals", [0, 1, 2], "missed [12] hit"),
    ("forks", [0, 1], "none was lost")])
def test_unusual_calls_break_nothing_and_are_accounted_for(loaded, words, returns, remark):
    hits, said = record(loaded, f"probed {words}", f"r:{STATIC}:descend $retval:s64",
                        f"p:in {STATIC}:descend")
    assert sorted(map(int, values(hits, "descend", "ret"))) == returns
    assert re.search(remark, said)


@quick_on_stock
def test_a_longjmp_may_end_beneath_a_return_probe(loaded):
    hits, _ = record(loaded, "probed jumps 3", f"r:{STATIC}:descend", f"r:{STATIC}:catch_jumps")
    assert [name for name, _ in hits] == ["descend", "descend", "catch_jumps"]


@quick_on_stock
def test_threads(loaded, files):
    files.make("threads", THREADS)
    hits, said = record(loaded, "./threads 2", "r:./threads:descend $retval:s64")
    assert sorted(map(int, values(hits, "descend", "ret"))) == sorted(2 * list(range(50)))
    assert "none was lost" in said


@slow_on("*")
def test_more_calls_at_once_than_there_is_room_for(loaded, files):
    files.make("threads", THREADS)
    hits, said = record(loaded, "sh -c 'ulimit -s 256; exec ./threads 200'", "r:./threads:descend",
                        scope="-F -b 65536")
    missed = int(re.search(r"missed (\d+) hits", said)[1])
    assert len(hits) + missed == 200 * 50 and len(hits) > 7000
    assert "unfinished" not in said


@quick_on_stock
def test_exceptions(loaded, files):
    host.need("g++" if loaded.kernel.arch == "x86_64" else f"g++-{files.triple}")
    files.make("shop", THROWER, "-static-libstdc++", compiler="g++")
    files.put_unwinder()

    assert re.search("uses exceptions.*use p:", refusal(loaded, "r:./shop:shop::price"))
    hits, said = record(loaded, "./shop", "p:./shop:shop::* $arg1:s32", f"r:{LIBC}:qsort",
                        f"p:in {LIBC}:qsort", "r:out ./shop:shop::count%nothrow $retval:s32")
    assert [(name, found.get("arg1", found.get("ret"))) for name, found in hits] == [
        ("shop__price", "1"), ("shop__count", "5"), ("out", "5"), ("in", None),
        ("shop__price", "-1")]
    assert re.search("qsort' missed 1 hit: .*libgcc_s", said) and "none was lost" not in said

    files.make("shop.so", LIBRARY, "-shared", "-fPIC", "-static-libstdc++", compiler="g++")
    files.make("host", C_HOST, "-Wl,--no-as-needed", "./shop.so")
    hits, said = record(loaded, "./host", "r:./host:callback")
    assert not hits and "callback' missed 1 hit" in said

    # This is what the refusal is for.
    ended = loaded.run("cd /tmp; tt record -o t -p r:./shop:shop::price%nothrow -- ./shop")
    assert ended.status in (128 + signal.SIGABRT, 128 + signal.SIGSEGV)


@quick_on_stock
def test_a_thread_ends_inside_a_call(loaded, files):
    """That loads the unwinder only after the call has begun."""
    files.make("ends", CANCELLER)
    files.put_unwinder()
    command = "env LD_LIBRARY_PATH=lib ./ends"
    _, said = record(loaded, command, f"r:{LIBC}:pause")
    if loaded.kernel.arch == "x86_64":
        assert "left 1 call unfinished" in said
        assert "unfinished" in record(loaded, command, "r:./ends:work")[1]
    else:
        assert "pause' missed 1 hit" in said and "several threads" in said
        assert re.search("ends threads.*pthread_", refusal(loaded, "r:./ends:work"))


@quick_on_stock
@not_on_debug
def test_refusals_say_what_to_do(loaded, files):
    files.make_probed()
    files.strip("pie", "stripped")
    files.make("go", 'const char info[] __attribute__((section(".go.buildinfo"))) = "Go";'
                     "int main(void) { return 0; }")
    files.make("fibers", "#include <ucontext.h>\n"
                         "int main(void) { ucontext_t a; return swapcontext(&a, &a); }")
    loaded.sh("cd /tmp; head -c 2000 pie >cut")
    indirect = "strlen" if loaded.kernel.arch != "arm64" else "memmove"
    for probe, reason in [
            ("r:./go:main", "written in Go.*use p:"),
            ("p:./go:main $arg1", "written in Go.*name the register"),
            ("r:./fibers:main", "switches between stacks.*swapcontext"),
            ("p:./stripped:work", "is stripped.*install its debug symbols"),
            ("p:./pie:wrok", "no such function.*nearest are work"),
            ("p:./pie:getenv", "from a library.*ldd ./pie"),
            ("p:./pie:a_variable", "not a function"),
            ("p:./pie:work+4", "without an offset"),
            ("p:./pie:work n", r"NAME=\$argN"),
            ("p:./pie:work do stack", "column 17: .*--sample"),
            ("r:./pie:_start", "no return address"),
            (f"p:{LIBC}:{indirect}", f"indirect function.*'[*]{indirect}_[*]'"),
            (f"r:{LIBC}:_setjmp", "return twice"),
            (f"r:{LIBC}:dlopen", "looks at its return address"),
            ("p:./text:main", "not a 64-bit program"),
            ("p:./cut:main", "is stripped|not a 64-bit program"),
            ("p:/tmp:main", "not a regular file"),
            ("p:/none:main", "No such file")]:
        assert re.search(reason, refusal(loaded, probe)), probe
    assert "only tt record -p" in loaded.run("tt resolve p:/tmp/pie:work").stderr
    assert loaded.run(f"echo 'p:x /tmp/pie:work%file=0,0,0,0' >{PROBES} </tmp/pie").status
    said = loaded.run("tt record -p p:/tmp/pie:work -- true 3>>/tmp/pie").stderr
    assert "open for writing" in said

    files.put("stripped.debug")
    hits, _ = record(loaded, "sh -c './go; ./stripped calls; ! echo >>stripped'", "p:./go:main",
                     "r:./stripped:work")
    assert [name for name, _ in hits] == ["main", "work", "work", "work"]
    loaded.sh("echo >>/tmp/stripped")


@slow_on("*")
def test_return_probes_on_all_of_libc(loaded, files):
    files.make_probed()
    hits, said = record(loaded, "sh -ec 'for w in calls jumps signals forks; do ./pie $w 3; done'",
                        f"r:{LIBC}:*")
    assert {"getenv", "fork", "raise"} <= {name for name, _ in hits}
    assert re.search(r"left out \d+ of \d{4} functions", said)


@not_on_debug
@slow_on("*")
def test_net_time_is_the_time_without_probes(kernel):
    """The trap is timed in tt, where the kernel has more mappings to search than in probed."""
    with counting_guest(kernel) as guest:
        plain = int(guest.sh("probed timed 50"))
        for probes in [(f"r:{STATIC}:leaf $retval",), (f"p:{STATIC}:leaf $arg1 $arg2",),
                       (f"p:in {STATIC}:leaf", f"r:{STATIC}:leaf"),
                       (f"p:{STATIC}:leaf +0($arg2):string",)]:
            record(guest, "probed timed 50", f"r:{STATIC}:nest", *probes)
            calls = report(guest, "spans", "--slowest", 21, "--focus", "nest")["slowest"]
            measured, net = (statistics.median(call[key] for call in calls)
                             for key in ("total_ns", "net_ns"))
            print(f"{probes}: no probe {plain}, measured {measured}, net {net}")
            # The stand-in reads the kernel's memory, which on ppc64 needs no flush of the cache.
            share = 0.3 if kernel.arch == "ppc64le" and "string" in probes[0] else 0.1
            assert measured > 2 * plain and abs(net - plain) < share * (measured - plain)
