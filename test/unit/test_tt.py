# SPDX-License-Identifier: GPL-2.0
"""The parts of tt that need no kernel, under ASan and UBSan.

The real tt is run here only for help and for usage errors, which come before it opens anything.
"""

import os
import re
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

import native

HERE = Path(__file__).parent
TOOLS = HERE.parent.parent / "tools"


def build(program, main):
    subprocess.run(["gcc", "-g", "-Wall", "-Werror", "-fsanitize=address,undefined",
                    "-fno-sanitize-recover=all", "-D_GNU_SOURCE", '-DTT_VERSION="1.2.3"',
                    f"-I{TOOLS}", f"-I{TOOLS}/include", f"-I{TOOLS.parent}", main,
                    *native.TT_PARTS, "-o", program], check=True)

    def run(*arguments, text=""):
        # tt leaves to its exit what it needs until then.
        return subprocess.run([program, *map(str, arguments)], input=text, text=True,
                              capture_output=True, env={"ASAN_OPTIONS": "detect_leaks=0"})
    return run


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    return build(tmp_path_factory.mktemp("tt") / "driver", HERE / "tt_driver.c")


@pytest.fixture(scope="module")
def tt(tmp_path_factory):
    subprocess.run(["make", "-s", "-C", TOOLS, "help.inc"], check=True)
    return build(tmp_path_factory.mktemp("tt") / "tt", TOOLS / "tt.c")


KALLSYMS = """\
1 t __pfx_ext4_a
2 T ext4_a
3 t ext4_a.cold
4 t ext4_b.isra.0
5 D ext4_c
6 t ext4_a
10 t __do_sys_x
10 T __ia32_sys_x
10 T __x64_sys_x
11 W sys_a
11 T sys_ni_syscall
12 t other_show
12 t show
13 t show
20 t boot_first
20 T _sinittext
21 t boot_second
22 t ext4_a
30 w ext4_a\t[other]
31 t cleanup_module\t[other]
32 t boot_second\t[other]
31 t other_exit_module\t[other]
40 t ext4_d\t[timetrace]
41 t show\t[timetrace]
50 t ext4_e\t[bpf]
"""
ALL_EXT4_A = ["vmlinux:ext4_a$1", "vmlinux:ext4_a$2", "other:ext4_a"]


@pytest.fixture
def resolve(parts, tmp_path):
    def run(*definitions, kallsyms=KALLSYMS):
        (tmp_path / "kallsyms").write_text(kallsyms)
        return parts("lines", tmp_path, *definitions)
    return run


@pytest.mark.parametrize("definition, lines", [
    ("p:x f+4 a=%di if a > 1 do stack", ["p:g/x f+4 a=%di if a > 1 do stack"]),
    (" r16:probe/x\tm:f", ["r16:g/x m:f"]),
    ("p:probe/ f", ["p:g/f f"]),
    ("p f.isra.0%return $retval", ["p:g/f_isra_0 f.isra.0%return $retval"]),
    ("p 0xff00", ["p:g/_0xff00 0xff00"]),
    ("r:f if $duration > 1ms", ["r:g/f f if $duration > 1ms"]),
    ("p:m:f+8 a=+0(%di)", ["p:g/f m:f+8 a=+0(%di)"]),
    ("p:f do freeze", ["p:g/f f do freeze"]),
    ("p:x do_exit", ["p:g/x do_exit"]),
    ("r:*ext4_* $retval", ["r:g/ext4_a vmlinux:ext4_a$1 $retval",
                           "r:g/ext4_b_isra_0 ext4_b.isra.0 $retval",
                           "r:g/ext4_a vmlinux:ext4_a$2 $retval",
                           "r:g/ext4_a other:ext4_a $retval"]),
    ("p:ext4_a", [f"p:g/ext4_a {site}" for site in ALL_EXT4_A]),
    ("p:vmlinux:ext4_a$2+4", ["p:g/ext4_a vmlinux:ext4_a$2+4"]),
    ("p:show", ["p:g/show other_show", "p:g/show show$1"]),
    ("p:*_sys_x", ["p:g/__x64_sys_x __x64_sys_x"]),
    ("p:__ia32_*", ["p:g/__ia32_sys_x __ia32_sys_x"]),
    ("p:sys_*", ["p:g/sys_ni_syscall sys_ni_syscall"]),
    ("p:*_module", ["p:g/other_exit_module other:other_exit_module"]),
    ("p:boot_second", ["p:g/boot_second boot_second"]),
    ("p:x o*:ext4_a+4", ["p:g/x other:ext4_a+4"]),
    ("p:my-tool.x my-module:f", ["p:g/x my_module:f"]),
    ("p:[n-p]ther:ext4_[a-b]", ["p:g/ext4_a other:ext4_a"]),
    ("p:vmlinux:ext4_[a]", [f"p:g/ext4_a {site}" for site in ALL_EXT4_A[:2]]),
    ("p:x vmlinux:f", ["p:g/x vmlinux:f"]),
    ("p:ext[[:digit:]]_b*", ["p:g/ext4_b_isra_0 ext4_b.isra.0"]),
])
def test_definitions(resolve, definition, lines):
    assert resolve(definition).stdout.splitlines() == lines


def test_definitions_that_do_the_same_at_one_address_give_the_same_line(resolve):
    assert resolve("r:__x64_*", "r:__ia32_sys_x", "p:__ia32_sys_x").stdout.splitlines() == [
        *2 * ["r:g/__x64_sys_x __x64_sys_x"], "p:g/__ia32_sys_x __ia32_sys_x"]


def test_namesakes_need_no_addresses(resolve):
    result = resolve("p:ext4_a", kallsyms=re.sub(r"(?m)^\w+", "0", KALLSYMS))
    assert result.stdout.split()[1::2] == ALL_EXT4_A


@pytest.mark.parametrize("definition, status, said", [
    ("p:ext4_a", 0, f"3 functions have that name, and it stands for all: {', '.join(ALL_EXT4_A)}"),
    ("p:ext4_a+4", 1, f"an offset needs one of them: {', '.join(ALL_EXT4_A)}"),
    ("p:boot_*", 0, "left out 2 functions that the kernel freed after booting"),
    ("p:boot_f*", 1, "only code that the kernel freed"),
    ("p:boot_first", 1, "only code that the kernel freed"),
])
def test_what_is_said_of_shared_names_and_freed_code(resolve, definition, status, said):
    result = resolve(definition)
    assert result.returncode == status and said in result.stderr


@pytest.fixture
def summary(parts, tmp_path):
    def run(definition, *report):
        (tmp_path / "report").write_text("".join(f"{line}\n" for line in report))
        return parts("summary", tmp_path / "report", definition).stderr.splitlines()
    return run


@pytest.mark.parametrize("definition, line, said", [
    ("p:f", "probe 3 0 0 trap f f", []),
    ("p:f", "frozen own", []),
    ("p:f", "paused 0 7", []),
    ("p:f", "paused 2 7", ["gap: a reader, a dump or a freeze paused the main rings 2 times"]),
    ("p:f", "emptied 1 5", ["cleared the trace 1 time, which took 5 events"]),
    ("p:f", "paused 1 0\nemptied 1 0", []),
    ("p:f", "paused 1 2\nemptied 1 0", ["lost up to 2 events"]),
    ("p:f", "paused 0 2\nemptied 1 0", ["lost up to 2 events"]),
    ("p:f", "foreign ftrace g", []),
    ("p:f", "foreign none g+0x4", ["g+0x4 in /proc/timetrace_probes could not fire"]),
    ("p:f", "foreign gone m:g\nforeign gone m:h", ["2 probes, such as that on m:g"]),
    ("p:f", "off 1", ["switched off"]),
    ("p:f", "frozen other", ["while make was running"]),
    ("p:f", "probe 0 0 0 trap f f", ["no hit: the function was not called, or the compiler"]),
    ("p:f+4", "probe 0 0 0 trap f f+4", ["a path without this instruction"]),
    ("p:m:f", "probe 0 0 0 gone f m:f", ["gap: the probe on m:f", "no hit: the module was"]),
    ("p:f", "probe 1 0 0 none f f", ["probes were turned off"]),
    ("p:f", "probe 1 2 0 trap f f", ["missed 2 hits: they came while a probe's handler"]),
    ("r2:f", "probe 1 1 0 trap f f", ["which r16: would raise"]),
    ("r4096:f", "probe 1 1 0 trap f f", ["more than 4096 calls"]),
    ("r:f", "probe 0 0 3 trap f f", ["left 3 calls unfinished"]),
])
def test_what_is_said_of_a_report(summary, definition, line, said):
    for part, message in zip(said, summary(definition, line), strict=True):
        assert part in message


def test_a_wide_glob_gets_one_line_for_each_trouble_with_the_worst_first(summary):
    probes = [f"probe {i % 2} {i * (i % 100 == 1)} 0 ftrace f{i} f{i}" for i in range(500)]
    silent, missed = summary("r:f*", *probes)
    assert "no hit in 250 of 500 functions (f0, f10, " in silent and " and 240 more)" in silent
    assert "1005 hits in 5 of 500 functions (f401 401, f301 301, f201 201, " in missed


def test_an_older_file_is_replaced_whole_or_not_at_all(parts, tmp_path):
    file, link = tmp_path / "t", tmp_path / "hard"
    file.write_text("old")
    file.chmod(0o666)
    os.link(file, link)
    assert parts("output", file, text="").returncode == 0
    assert (file.read_text(), sorted(tmp_path.iterdir())) == ("old", [link, file])
    assert parts("output", file, text="new").returncode == 0
    assert (file.read_text(), link.read_text()) == ("new", "old")
    assert (stat.S_IMODE(file.stat().st_mode), sorted(tmp_path.iterdir())) == (0o600, [link, file])


def test_bad_output_files_are_refused(parts, tmp_path):
    (tmp_path / "link").symlink_to("target")
    for path, reason in [(tmp_path / "link", "symbolic link"), (tmp_path, "Is a directory"),
                         (tmp_path / "no/t", "No such file"), ("", "No such file"),
                         (tmp_path / ("x" * 300), "too long"), ("/dev/fd/0", "Bad file"),
                         ("/dev/fd/99", "Bad file")]:
        result = parts("output", path, text="new")
        assert result.returncode == 1 and reason in result.stderr, path
    assert list(tmp_path.iterdir()) == [tmp_path / "link"]


def test_descriptors_and_fifos_are_written_as_they_are(parts, tmp_path):
    for name in ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"]:
        assert parts("output", name, text="new").stdout == "new"
    os.mkfifo(tmp_path / "fifo")
    with open(os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert parts("output", tmp_path / "fifo", text="new").returncode == 0
        assert reader.read() == "new"


@pytest.mark.parametrize("verb", ["", "record", "resolve", "overhead", "sites", "status"])
def test_help_is_on_standard_output(tt, verb):
    result = tt(*verb.split(), "--help")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith(f"Usage: tt {verb}")


@pytest.mark.parametrize("arguments, reason", [
    ([], "no verb"), (["rekord"], 'unknown verb "rekord"'), (["sites"], "needs a function"),
    (["status", "x"], 'unexpected argument "x"'), (["sites", "f", "--", "x"], "runs no command"),
    (["record", "ls"], 'a command goes after "--"'), (["record", "-o"], "-o needs an argument"),
    (["record", "--json"], "no option --json"), (["overhead", "-p", "x"], "no option -p"),
    (["overhead", "--probe", "x"], "no option --probe"), (["overhead", "-o", "-"], "a file"),
    (["overhead", "f+"], "bad offset"), (["overhead", "f+-4"], "bad offset"),
    (["overhead", "f+0x4g"], "bad offset"), (["overhead", "f+" + "9" * 30], "bad offset"),
    (["overhead", "vfs_read%return"], '"tt sites vfs_read" marks'),
    (["sites", "f\nwait"], "not of the form"), (["sites", "f" * 600], "not of the form"),
    (["record", "-p", "vfs_read"], "starts with p: or r:"), (["record", "-p", ""], "starts with"),
    (["record", "-p", "p"], "names no function"), (["record", "-p", "r: a=1"], "names no function"),
    (["record", "-p", "p:f\n-:*"], "one line"),
    (["resolve"], "needs a definition"), (["resolve", "vfs_read"], "starts with p: or r:"),
    (["record", "-e", "sched,shed"], "-e 'shed': it is neither SYSTEM:EVENT nor one of the sets"),
    (["record", "-e", "sched,"], "neither"), (["record", "-e", "a:b c"], "neither"),
    (["record", "-e", "sched:"], "is missing"), (["record", "-F"], "-F needs a command"),
    (["record", "-P", "0"], "number of a process"), (["record", "-P", "x"], "number of a process"),
    (["record", "-P", "1,"], "number of a process"), (["record", "-P", "1 2"], "with commas"),
    (["record", "--cgroup", "a", "--cgroup", "b"], "only once"),
    (["record", "--cgroup", ""], "needs a path"),
    *((["record", "--cpus", cpus], "a list such as") for cpus in ("", "1,", "3-1", "1-", "99999")),
    (["record", "-F", "-P", "1", "--", "true"], "not both"),
])
def test_usage_errors(tt, arguments, reason):
    result = tt(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert reason in result.stderr


def test_make_knows_every_header_and_nothing_in_build(tmp_path):
    for entry in TOOLS.parent.iterdir():
        if entry.name not in ("build", "tools"):
            (tmp_path / entry.name).symlink_to(entry)
    shutil.copytree(TOOLS, tmp_path / "tools")
    (tmp_path / "build/kernel").mkdir(parents=True)
    (tmp_path / "build/kernel/gone.h").symlink_to("nowhere")

    def headers(recipe):
        words = subprocess.check_output(["make", "-s", "LIBBPF=", f"--eval=show: ; {recipe}",
                                         "show"], cwd=tmp_path / "tools", text=True).split()
        return {os.path.normpath(word) for word in words if word.endswith(".h")}

    subprocess.run(["make", "-s", "help.inc"], cwd=tmp_path / "tools", check=True)
    known = headers("echo $(HEADERS)")
    used = headers("gcc -MM -D_GNU_SOURCE -iquote . -iquote .. -Iinclude $(SOURCES)")
    assert "../common/schema.h" in used and used <= known
    assert not [header for header in known if "build" in header]
