# SPDX-License-Identifier: GPL-2.0
"""The parser of /proc/timetrace_probes, built natively with ASan and UBSan.

FUZZ_SECONDS=600 makes the fuzzing long and unseeded.
"""

import os
import re
import subprocess
from errno import E2BIG, EINVAL, ENOENT, ERANGE
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
SOURCES = [HERE / "probe_syntax.c", *ROOT.glob("common/parse/*.c")]


def build(directory, *flags):
    subprocess.run(["clang", "-g", "-O1", "-Wall", "-Werror", "-fsanitize=address,undefined",
                    "-fno-sanitize-recover=all", "-D_GNU_SOURCE", *flags, f"-I{ROOT}/tools/include",
                    f"-I{ROOT}", f"-I{ROOT}/module", *SOURCES, "-o", directory / "a.out"],
                   check=True)
    return directory / "a.out"


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    program = build(tmp_path_factory.mktemp("parser"))
    return lambda line: subprocess.run([program], input=line + "\n", text=True, check=True,
                                       errors="replace", stdout=subprocess.PIPE).stdout[:-1]


def repeat(text, count, joint=" "):
    return joint.join([text] * count)


# Each line, and its canonical form.
ACCEPTED = [
    ("", ""),
    (" \t# p:x f", ""),
    ("p f", "p:kprobes/p_f_0 f+0"),
    ("r f.isra.0", "r:kprobes/r_f_isra_0_0 f.isra.0+0"),
    ("p:g/ m:f+0x10", "p:g/p_m_f_16 m:f+16"),
    ("p 0xffff000000001000", "p:kprobes/p_0xffff000000001000 18446462598732845056"),
    ("p:x 9p-net:f+010", "p:kprobes/x 9p_net:f+8"),
    ("p:probe/f__return _text+822656%return", "r:probe/f__return _text+822656"),
    ("p:x /a:b::c%return%nothrow%file=3,0x10,5,4 +8(+0($arg1)) $stack2 @8",
     "r:kprobes/x /a:b::c%nothrow%file=3,16,5,4 arg1=+u8(+u0($arg1)):x64 arg2=+u16($stack):x64"
     " arg3=@0x8:x64"),
    ("p f%return $retval", "r:kprobes/r_f_0 f+0 ret=$retval:x64"),
    ("r:x f %r1 $retval:s8 $retval +0($retval) if ret < 0",
     "r:kprobes/x f+0 arg1=%r1:x64 ret=$retval:s8 arg3=$retval:x64 arg4=+0($retval):x64"
     " if ret < 0"),
    ("r:x f ret=%r1 $retval", "r:kprobes/x f+0 ret=%r1:x64 arg2=$retval:x64"),
    ("r:x f $retval ret=%r1", "r:kprobes/x f+0 arg1=$retval:x64 ret=%r1:x64"),
    ("p:x f a=%r1:u16be b=%r1:s32le c=%r1:x64be d=%r1:b4@2/32 e=%r1:sb64@0/64 f=%r1:xb1@7/8",
     "p:kprobes/x f+0 a=%r1:u16be b=%r1:s32 c=%r1:x64be d=%r1:b4@2/32 e=%r1:sb64@0/64"
     " f=%r1:xb1@7/8"),
    ('p:x f a=+u0(%r1):char[2] b=@8:x8[1] if a == "ab" || a ~ "[]a]*?*" || b != "0f"',
     'p:kprobes/x f+0 a=+u0(%r1):char[2] b=@0x8:x8[1] if a == "ab" || a ~ "[]a]*?*" || b != "0f"'),
    ("r:x f $retval:errval if ret < 0 || ret == -4095 || ret == 0xfffffffffffff000",
     "r:kprobes/x f+0 ret=$retval:errval if ret < 0 || ret == -4095"
     " || ret == 18446744073709547520"),
    ("r:x f a=%r1:s8 if a <= -128 || a >= 127 || $duration >= 0",
     "r:kprobes/x f+0 a=%r1:s8 if a <= -128 || a >= 127 || $duration >= 0ns"),
    ("r4096:x f", "r4096:kprobes/x f+0"),
    ("\tp:x \t f  # mechanism=trap hits=1 missed=0", "p:kprobes/x f+0"),
    ("p:x f %r1 $arg8:u8 $stack $stack0:s16 $COMM @0x10:x32",
     "p:kprobes/x f+0 arg1=%r1:x64 arg2=$arg8:u8 arg3=$stack:x64 arg4=$stack0:s16"
     " arg5=$comm:string arg6=@0x10:x32"),
    ("p:x f n=+0(-0x28(+u72(%r1))):string", "p:kprobes/x f+0 n=+0(-40(+u72(%r1))):string"),
    ("p:x f n=+8(@16):ustring", "p:kprobes/x f+0 n=+u8(@0x10):ustring"),
    ("p:x f n=-9223372036854775808(%r1)", "p:kprobes/x f+0 n=-9223372036854775808(%r1):x64"),
    ("p:x f pid=%r1 dur=%r2 sp=%r3 if pid==1&&arg_dur!=2",
     "p:kprobes/x f+0 arg_pid=%r1:x64 arg_dur=%r2:x64 arg_sp=%r3:x64"
     " if arg_pid == 1 && arg_dur != 2"),
    ("p:x f if=%r1 do=%r2 if if<1 || do>2 do stack",
     "p:kprobes/x f+0 if=%r1:x64 do=%r2:x64 if if < 1 || do > 2 do stack"),
    ("r:x f r=$retval:s32 if r >= -5 && $pid <= 0x10 || $cpu == 1 || $duration > 1.5ms",
     "r:kprobes/x f+0 r=$retval:s32 if r >= -5 && $pid <= 16 || $cpu == 1"
     " || $duration > 1500000ns"),
    ("r:x f if $duration>0&&$duration<010us||$duration==2s",
     "r:kprobes/x f+0 if $duration > 0ns && $duration < 10000ns || $duration == 2000000000ns"),
    ("p:x f do dump=/tmp/a#1%s, printk ,stack,freeze_after=7ns,freeze # comment",
     "p:kprobes/x f+0 do freeze,freeze_after=7ns,stack,printk,dump=/tmp/a#1%s"),
    ("p:my-tool/reads f", "p:my-tool/reads f+0"),
    ("p:mytool.reads f", "p:mytool/reads f+0"),
    ("p:-g. f", "p:-g/p_f_0 f+0"),
    ("p:reads vmlinux:f", "p:kprobes/reads vmlinux:f+0"),
    ("p:x f +-8(++8(+u-0x10(%r1)))", "p:kprobes/x f+0 arg1=-8(+8(-u16(%r1))):x64"),
    ("p:x f $stack010 $arg08", "p:kprobes/x f+0 arg1=$stack10:x64 arg2=$arg8:x64"),
    ("p:x\vf\f%r1\r", "p:kprobes/x f+0 arg1=%r1:x64"),
    ("p:x f %r1#comment", "p:kprobes/x f+0 arg1=%r1:x64"),
    ("-:my-tool.reads", "-:my-tool/reads"),
    ("t sys:tp $arg12:errno", "t:kprobes/tp sys:tp arg1=$arg12:errno"),
    ("f9:x f%return $retval:errno32", "r9:kprobes/x f+0 ret=$retval:errno32"),
    ("f:x f +0(%r1):errno %r1:symbol %r1:char",
     "p:kprobes/x f+0 arg1=+0(%r1):errno32 arg2=%r1:symbol arg3=%r1:char"),
    ('p:x f if $comm~"a #\\"*"&&$tgid>1 # why',
     'p:kprobes/x f+0 if $comm ~ "a #\\"*" && $tgid > 1'),
    ("-:x", "-:x"),
    ("-:g/x ", "-:g/x"),
    ("-:g/", "-:g/"),
    ("-:*", "-:*"),
]

AT_THE_LIMITS = [
    "p:x f " + repeat("%r1", 32),
    "p:x f " + repeat("$comm", 12),
    "p:x f " + "+0(" * 8 + "%r1" + ")" * 8,
    "p:x f if " + repeat("$pid == 1", 16, " || "),
    f"p:{'g' * 127}/{'n' * 127} {'f' * 511} {'a' * 32}=$stack2048 do dump=/{'p' * 254}",
    "r:x f if $duration < 9223372036.854775807s",
]

# A ^ marks the column of the refusal.
REFUSED = [
    ("^hello", EINVAL, "p:, r:, f:, t: or -:"),
    ("t:x ^tp+4", EINVAL, "name alone"),
    ("t ^sys:4", EINVAL, "name alone"),
    ("t:x ^tp%return", EINVAL, "name alone"),
    ("t:x tp +0(^%r1)", EINVAL, "no registers"),
    ("t:x tp ^$arg13", ERANGE, "1 to 12"),
    ("f^9:x f", EINVAL, "only a return probe"),
    ("p:x f if $comm ^< 1", EINVAL, "for strings"),
    ("p:x f if $comm == ^sshd", EINVAL, "double quotes"),
    ('p:x f if $comm == ^"ssh', EINVAL, "closing quote"),
    (f'p:x f if $comm == ^"{"s" * 256}"', E2BIG, "255 bytes"),
    ("^e:x sched.sched_switch", EINVAL, "eprobe"),
    ("^s:x u64 a", EINVAL, "synthetic"),
    ("p^5:x f", EINVAL, "MAXACTIVE"),
    ("r^0:x f", ERANGE, "from 1 to 4096"),
    ("r^4097:x f", ERANGE, "from 1 to 4096"),
    ("p:^ f", EINVAL, "probe name is missing"),
    ("p:^1x f", EINVAL, "probe name"),
    ("p:^/x f", EINVAL, "group name"),
    ("p:g/a^.b f", EINVAL, "letters, digits"),
    ("p:a^-b f", EINVAL, "letters, digits"),
    ("p:caf^é f", EINVAL, "letters, digits"),
    (f"p:^{'n' * 128} f", E2BIG, "127"),
    ("p:x^", EINVAL, "symbol or address"),
    ("p:x ^/bin/sh:0x10", EINVAL, "uprobes"),
    ("p:x ^/bin/sh", EINVAL, "p:/PATH:SYMBOL"),
    ("t:x ^/bin/sh:main", EINVAL, "p:/PATH:SYMBOL"),
    ("r^9:x /a:f%file=3,0,0,0", EINVAL, "no MAXACTIVE"),
    ("p:x /a:f%file=3,0^", EINVAL, "comma"),
    ("p:x /a:f%file=3,0,0,0 ^$arg9", ERANGE, "$argN"),
    ("p:x /a:f%file=3,0,0,0 ^@jiffies", EINVAL, "by its name"),
    ("p:x /a:f%file=3,0,0,0 do ^stack", EINVAL, "--sample"),
    (f"p:x ^/{'a' * 999}:f%file=3,0,0,0", E2BIG, "characters"),
    ("p:x ext4_^*", EINVAL, "glob"),
    ("p:x f^-4", EINVAL, "negative"),
    ("p:x f+^4x", EINVAL, "an offset"),
    ("p:x f+^0x10000000000000000", ERANGE, "64 bits"),
    ("p:x m:^", EINVAL, "symbol is missing"),
    ("p:x f^%ret", EINVAL, "%return"),
    (f"p:x ^{'f' * 512}", E2BIG, "511"),
    ("p:x f ^%rdi", EINVAL, "no register %rdi"),
    ("p:x f ^$retval", EINVAL, "only a return probe"),
    ("p:x f ^$arg0", ERANGE, "$argN needs an N from 1"),
    ("p:x f ^$arg9", ERANGE, "to 8"),
    ("p:x f ^$stack2049", ERANGE, "2048"),
    ("p:x f ^$arg*", EINVAL, "$arg* needs BTF"),
    ("p:x f ^$vars", EINVAL, "$vars"),
    ("p:x f ^file->f_flags", EINVAL, "(file) needs BTF"),
    ("p:x f @^jiffies", ENOENT, "no variable jiffies"),
    ("p:x f ^@+8", EINVAL, "file offset"),
    ("p:x f a=^\\5", EINVAL, "immediate"),
    ('p:x f a=^\\"text"', EINVAL, "immediate"),
    ("p:x f %r1:^symstr", EINVAL, "type symstr"),
    ("p:x f %r1:^%pd", EINVAL, "type %pd"),
    ("p:x f %r1:^%pD", EINVAL, "type %pD"),
    ("p:x f +0(%r1):^b4@29/32", ERANGE, "bitfield"),
    ("p:x f +0(%r1):^b0@0/8", ERANGE, "bitfield"),
    ("p:x f +0(%r1):^sb4@2/24", ERANGE, "bitfield"),
    ("p:x f +0(%r1):b4@2^", EINVAL, "/ is missing"),
    ("p:x f +0(%r1):^u8be", EINVAL, "u8be"),
    ("p:x f +0(%r1):x16^[4]", EINVAL, "array"),
    ("p:x f +0(%r1):x8^[129]", ERANGE, "1 to 128"),
    ("p:x f +0(%r1):char^[0]", ERANGE, "1 to 256"),
    ("p:x f +0(%r1):char[4^", EINVAL, "] is missing"),
    ("p:x f %r1:^char[4]", EINVAL, "+0(POINTER):char[4]"),
    ("p:x f $comm:^char[4]", EINVAL, "$comm is string"),
    ("r:x f $retval arg1=%r1 ^ret=%r2", EINVAL, "two arguments are named arg1"),
    ("p:x f +0(%r1):string^[1]", EINVAL, "array"),
    ("p:x f %r1:^u24", EINVAL, "u24"),
    ("p:x f %r1:^string", EINVAL, "+0(POINTER):string"),
    ("p:x f $comm:^u8", EINVAL, "$comm is string"),
    ("p:x f +0(^$comm)", EINVAL, "not an address"),
    ("p:x f +0(%r1^", EINVAL, ") is missing"),
    ("p:x f +0(%r1)^)", EINVAL, "a space"),
    ("p:x f -^-8(%r1)", EINVAL, "an offset"),
    ("p:x f +8^%r1", EINVAL, "a ("),
    ("p:x f +^9223372036854775808(%r1)", ERANGE, "64 bits"),
    ("p:x f a=^", EINVAL, "missing"),
    ("p:x f a=%r1 ^a=%r2", EINVAL, "two arguments are named a"),
    ("p:x f pid=%r1 ^arg_pid=%r2", EINVAL, "two arguments are named arg_pid"),
    ("p:x f arg2=%r1 ^%r2", EINVAL, "two arguments are named arg2"),
    (f"p:x f ^{'a' * 33}=%r1", E2BIG, "32 characters"),
    ("p:x f " + repeat("%r1", 32) + " ^%r1", E2BIG, "32 arguments"),
    ("p:x f " + repeat("$comm", 12) + " ^$comm", E2BIG, "12 strings"),
    ("p:x f " + "+0(" * 8 + "^+0(%r1" + ")" * 9, E2BIG, "8 dereferences"),
    ("p:x f if^", EINVAL, "comparison is missing"),
    ("p:x f if $pid == 1 &&^", EINVAL, "comparison is missing"),
    ("p:x f if ^a == 1", EINVAL, "a is none of"),
    ("p:x f if ^$duration > 1ms", EINVAL, "only a return probe"),
    ("r:x f if ^$retval == 1", EINVAL, "put NAME=$retval before"),
    ("p:x f if ^+8(%r1) == 1", EINVAL, "put NAME=+8(%r1) before"),
    ("p:x f if ^$retval == 1", EINVAL, "$retval is none of"),
    ("p:x f if ^%rdi == 1", EINVAL, "%rdi is none of"),
    ("p:x f c=$comm if c == ^1", EINVAL, "string"),
    ("p:x f if ^($pid == 1)", EINVAL, "parentheses"),
    ("p:x f if $pid ^= 1", EINVAL, "operator"),
    ("p:x f if $pid ^& 1", EINVAL, "operator"),
    ("p:x f a=%r1 if a == ^-1", ERANGE, "never negative"),
    ("r:x f $retval if ret < ^0", ERANGE, "never true: ret is unsigned"),
    ("r:x f $retval if ret >= ^0", ERANGE, "always true: ret is unsigned"),
    ("p:x f a=%r1:u8 if a == ^300", ERANGE, "never true: a is from 0 to 255"),
    ("p:x f a=%r1:u8 if a != ^300", ERANGE, "always true"),
    ("p:x f a=%r1:s8 if a > ^127", ERANGE, "never true: a is from -128 to 127"),
    ("p:x f a=%r1:s8 if a <= ^-129", ERANGE, "never true"),
    ("p:x f a=%r1:s32 if a == ^0xfffffffe", ERANGE, "never true"),
    ("p:x f a=%r1:b3@1/8 if a == ^8", ERANGE, "from 0 to 7"),
    ("p:x f a=%r1:sb1@1/8 if a == ^1", ERANGE, "from -1 to 0"),
    ("p:x f a=%r1:errptr if a < ^-4095", ERANGE, "never true"),
    ("p:x f a=%r1:errval if a > ^0xfffffffffffff000", ERANGE, "never true"),
    ("p:x f if $pid < ^0", ERANGE, "never true"),
    ("r:x f if $duration < ^0", ERANGE, "never true"),
    ('p:x f if $comm == ^"sixteen-letters!"', ERANGE, "never true: $comm has at most 15"),
    ('p:x f a=+0(%r1):char[2] if a != ^"abc"', ERANGE, "always true"),
    ('p:x f a=+0(%r1):char[2] if a ~ ^"a*[bc]?"', ERANGE, "never true"),
    ('p:x f a=+0(%r1):x8[2] if a == ^"0A0B"', ERANGE, "4 hexadecimal digits"),
    ('p:x f a=+0(%r1):x8[2] if a == ^"0a"', ERANGE, "4 hexadecimal digits"),
    ("p:x f a=%r1:s64 if a == ^0x8000000000000000", ERANGE, "never true"),
    ("p:x f a=%r1:s64 if a == -^0x8000000000000001", ERANGE, "with a sign"),
    ("r:x f r=$retval:errno if r == ^-EVIL", EINVAL, "no error called EVIL"),
    ("p:x f if $pid == ^5ms", EINVAL, "a number"),
    ("p:x f if $pid == 1 ^%r1", EINVAL, "&&, ||, do"),
    ("p:x f if $pid == 1 ^if $cpu == 1", EINVAL, "&&, ||, do"),
    ("p:x f if " + repeat("$pid == 1", 16, " && ") + " && ^$pid == 1", E2BIG, "16 comparisons"),
    ("r:x f if $duration > 5^", EINVAL, "ns, us, ms or s"),
    ("r:x f if $duration > 5^ ms", EINVAL, "ns, us, ms or s"),
    ("r:x f if $duration > 1.^5ns", EINVAL, "whole number of ns"),
    ("r:x f if $duration > ^9223372036.854775808s", ERANGE, "too long"),
    ("p:x f do^", EINVAL, "action"),
    ("p:x f do freeze,^", EINVAL, "action"),
    ("p:x f do ^traceoff", EINVAL, "traceoff"),
    ("p:x f do ^freeze_after", EINVAL, "freeze_after=DURATION"),
    ("p:x f do freeze ^stack", EINVAL, "comma"),
    ("p:x f do stack,^stack", EINVAL, "twice"),
    ("p:x f do freeze ^if $pid == 1", EINVAL, "comma"),
    ("p:x f do dump=^a.tt", EINVAL, "absolute path"),
    ("p:x f do dump=/a^\x1b", EINVAL, "control character"),
    (f"p:x f do dump=^/{'p' * 255}", E2BIG, "255"),
    ("-:^", EINVAL, "name is missing"),
    ("-:x ^f", EINVAL, "nothing else"),
    ("-:*^x", EINVAL, "nothing else"),
]


def test_accepted(parse):
    lines, forms = zip(*ACCEPTED)
    assert parse("\n".join(lines)).split("\n") == list(forms)


def test_the_limits_themselves_are_accepted(parse):
    answers = parse("\n".join(AT_THE_LIMITS)).split("\n")
    assert [answer[:2] for answer in answers] == [line[:2] for line in AT_THE_LIMITS]


def test_refusals_have_an_errno_a_column_and_a_cause(parse):
    answers = parse("\n".join(line.replace("^", "") for line, _, _ in REFUSED)).split("\n")
    assert len(answers) == len(REFUSED)
    for (line, errno, cause), answer in zip(REFUSED, answers):
        assert answer.startswith(f"{errno} {line.index('^') + 1} "), (line, answer)
        assert cause in answer, (line, answer)


def test_fuzz(tmp_path):
    fuzzer = build(tmp_path, "-DFUZZ", "-fsanitize=fuzzer")
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    lines = [line.replace("^", "") for line, *_ in ACCEPTED + REFUSED] + AT_THE_LIMITS
    for index, line in enumerate(lines):
        (corpus / str(index)).write_bytes(line.encode())

    seconds = os.environ.get("FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", "-runs=50000"]
    done = subprocess.run([fuzzer, *length, "-max_len=8192", corpus], cwd=tmp_path,
                          stderr=subprocess.PIPE, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-4000:]
    summary = re.search(r"Done (\d+) runs.*", done.stderr)
    print(summary[0])
    assert int(summary[1]) >= 50000
