# SPDX-License-Identifier: GPL-2.0
"""What a probe's hit holds: its arguments, its duration and its call chain."""

import re

import pytest

from lab import boot
from lab.host import CHECKOUT
from matrix import every_arch, every_kernel, every_version, realtime, slow_on
from probing import REGISTERS, Probing, fields, functions
from traces import PROBES


@every_kernel
def test_parameters_registers_and_types(probing):
    first, second, result = REGISTERS[probing.arch]
    types = [kind + bits for kind in "usx" for bits in ("8", "16", "32", "64")]
    probing.write("p:all probe_target:pt_eight " + " ".join(f"$arg{n}:s32" for n in range(1, 9)),
                  "p:types pt_eight " + " ".join(f"{name}=$arg1:{name}" for name in types),
                  f"p:g/regs pt_eight pid={first} dur={second}:u8 sp=$comm",
                  f"p:back pt_eight%return $retval:s64 {result}:s64 $arg2:u8 $arg8:s8",
                  "p pt_eight")
    *entries, back = probing.hits("eight -2 258")
    assert sorted(entries) == [
        "all arg1=-2 arg2=258 arg3=3 arg4=4 arg5=5 arg6=6 arg7=7 arg8=-8",
        "p_pt_eight_0",
        'regs arg_pid=0xfffffffffffffffe arg_dur=2 arg_sp="sh"',
        "types u8=254 u16=65534 u32=4294967294 u64=18446744073709551614 s8=-2 s16=-2 s32=-2 s64=-2"
        " x8=0xfe x16=0xfffe x32=0xfffffffe x64=0xfffffffffffffffe"]
    assert re.fullmatch(r"back dur=\d+ sp=0x[0-9a-f]{16} ret=273 arg2=273 arg3=2 arg4=-8", back)


@every_arch
@every_version
@realtime
def test_memory_and_faults(probing):
    probing.write("p:at pt_pointers node=$arg1")
    node = int(fields(probing.hits("pointers")[0])["node"], 16)
    probing.write("-:*", "p:m pt_pointers a=+0($arg1):s8 b=+2($arg1):s16 c=+4($arg1):s32"
                  " d=+8($arg1):s64 null=+0(+24(+24($arg1))):u8 next=+0(+16(+24($arg1))):string"
                  " deep=+0(+16(+24(+24($arg1)))):string user=+0($arg2):ustring"
                  " letter=+u1($arg2):u8 mixed=+u0($arg1) wild=@0xdead000000000100 zero=@0:string"
                  f" at=@{node + 4}:s32 via=+4(@{node + 24:#x}):u32 far=$stack2048"
                  " tail=+1(+16($arg1)):string")
    hit = fields(probing.hits("pointers")[0])
    assert hit == dict(a="-2", b="-300", c="-70000", d="-5000000000", null="(fault)", next='"last"',
                       deep="(fault)", user='"pointers"', letter=str(ord("o")), mixed="(fault)",
                       wild="(fault)", zero="(fault)", at="-70000", far="(fault)", tail='"irst"',
                       via="3")


@every_arch
def test_byte_orders_bitfields_and_arrays(probing):
    probing.write("p:r pt_eight a=$arg1:u16be b=$arg1:x32le c=$arg2:x64be d=$arg2:sb4@4/8",
                  "p:m pt_pointers a=+0(+16($arg1)):x32be b=+0(+16($arg1)):x16le"
                  " c=+2($arg1):sb12@4/16 d=+0(+16($arg1)):char[3] e=+0($arg2):x8[2]"
                  ' if d == "fir"',
                  "p:s pt_string s=+0($arg1):char[5]")
    assert probing.hits(f"eight {0x7777901f} {0x1e2}", "pointers", "edge 5 0") == [
        "r a=8080 b=0x7777901f c=0xe201000000000000 d=-2",
        'm a=0x66697273 b=0x6966 c=-19 d="fir" e="706f"', 's s="xxxxx"']


def test_an_error_is_negative_and_a_comparison_must_be_open(probing):
    probing.write("r:e pt_every $retval:errval if ret < 0 && ret != -EPERM")
    hits = probing.hits("every -1 2", "every 4096 4096")
    assert [fields(hit)["ret"] for hit in hits] == ["-ENOENT"]
    assert "never true: ret is unsigned" in probing.refusal("r:x pt_every $retval if ret < 0")
    assert "comm has at most 16 bytes" in probing.refusal(
        't:x sched_waking $fields if comm == "seventeen-letters"')


@every_arch
def test_strings_are_copied_escaped_and_cut(probing):
    probing.write("p:s pt_string s=+0($arg1):string")
    cases = {'string a "b" \\ %s\tcafé': r's="a \"b\" \\ %s\x09café"',
             "edge 0 1": 's=""',
             "edge 5 0": "s=(fault)",
             "edge 257 0": f's="{"x" * 256}"...',
             "edge 1000 1": f's="{"x" * 256}"...',
             **{f"edge {n} 1": f's="{"x" * n}"' for n in (7, 8, 9, 63, 64, 128, 255, 256)}}
    assert probing.hits(*cases) == [f"s {shown}" for shown in cases.values()]


def test_the_largest_hit(probing):
    probing.write("p:big pt_string " + "+0($arg1):string " * 12 + "$stack0 " * 19 + "@0 do stack")
    hit, = probing.hits("edge 300 1")
    assert hit.count(f'"{"x" * 256}"...') == 12
    assert " arg32=(fault) stack=pt_string+" in hit


@every_arch
def test_a_return_describes_its_call(probing):
    probing.write("p:in pt_work at=$stack", "r:out pt_work")
    pid = probing.call("sleep 1 20000")
    (start, entry), (end, back) = probing.events()
    assert back.startswith(f"out pid={pid} dur=")
    assert fields(back)["sp"] == fields(entry)["at"]
    between = (end - start) * 10**9 // int(probing.status()["hz"])
    # The probes share a site, and the kernel runs the newer one first.
    assert 20_000_000 <= between <= int(fields(back)["dur"]) + 1 < 2 * between


@every_kernel
def test_values_equal_those_of_kprobe_events(probing):
    """Every form that perf probe -D writes, set in both tracers at once."""
    first, second, _ = REGISTERS[probing.arch]
    probing.write("p:at do_sys_openat2 do stack")
    probing.sh("cat /dev/null")
    entry = int(re.search(r"stack=do_sys_openat2\+(\w+)", probing.messages()[0])[1], 16)
    site = probing.address("do_sys_openat2") + entry - probing.address("_text")
    definitions = [
        f"p:probe/a _text+{site} dfd={first}:s32 name=+0({second}):ustring $comm",
        f"r:probe/b _text+{site} ret=$retval:s32",
        f"p:probe/c probe_target:pt_pointers+0 x=+8({first}):x64 $stack $stack1 a=$arg1 r={first}"
        f" name=+0(+16(+24({first}))):string user=+0($arg2):string b=+0($arg1):x8"
        " h=+2($arg1):u16 w=+4($arg1):s32",
        "p:probe/d pt_pointers%return ret=$retval:s32",
        f"p:probe/e pt_eight a={first}:u32 b={second}:s16 $arg6 $arg7 $arg8:s64"
        f" text=@{probing.address('vfs_read') + 64:#x}:x32"]
    if not probing.guest.kernel.tree.has("HAVE_FUNCTION_ARG_ACCESS_API"):   # so no $argN there
        definitions = [re.sub(r"\$arg(\d)", lambda n: f"%gpr{2 + int(n[1])}", line)
                       for line in definitions]
    probing.write("-:*", *definitions)
    probing.guest.put("/tmp/events", "".join(f"{line}\n" for line in definitions))
    probing.sh("cd /sys/kernel/tracing; cat /tmp/events >kprobe_events; "
               "echo 1 >events/probe/enable")
    probing.control("clear")
    pid = probing.call("pointers", "eight -70000 -3")
    probing.sh("echo 0 >/sys/kernel/tracing/events/probe/enable")

    ours = [(message.split()[0], fields(message)) for message in probing.messages()
            if f" pid={pid} " in message]
    for _, values in ours:
        for own in ("pid", "dur", "sp"):
            values.pop(own, None)
    theirs = [(name, fields(rest)) for name, rest in re.findall(
        rf"sh-{pid} .*?: (\w): \(.*?\)(.*)", probing.sh("cat /sys/kernel/tracing/trace"))]
    assert {name for name, _ in theirs} == set("abcde")
    assert ours == theirs


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12")
@slow_on("ppc64le-6.12")
def test_perf_probe_pipes_in(kernel, tmp_path):
    """The lab's modules have no DWARF, so this builds one that has."""
    (tmp_path / "probe_target.c").symlink_to(CHECKOUT / "test/modules/probe_target.c")
    (tmp_path / "Kbuild").write_text(
        f"obj-m := probe_target.o\ninclude {CHECKOUT}/module/lib/compat.mk\n"
        f"ccflags-y := $(tt-features) -I{CHECKOUT} -I{CHECKOUT}/module -I{CHECKOUT}/test/modules\n")
    kernel.tree.make(tmp_path, "modules")
    module = {"/lib/modules/probe_target.ko": tmp_path / "probe_target.ko"}
    with boot(kernel, programs=["perf"], files=module) as guest:
        probing = Probing(guest)
        guest.sh("set -o pipefail; perf probe -D kernel_clone -D 'kernel_clone%return $retval:s32'"
                 f" | cat >{PROBES} && perf probe -m /lib/modules/probe_target.ko"
                 " -D 'pt_pointers node->word name=node->next->name:string user:ustring'"
                 f" -D 'pt_work%return $retval' >{PROBES}")
        assert probing.definitions()[0].startswith("p:probe/kernel_clone _text+")
        probing.control("clear")
        child = guest.sh("(:) & wait; echo -n pointers >/proc/probe_target; "
                         "echo count 7 7 >/proc/probe_target; echo $!").strip()
        text = "\n".join(probing.messages())
    assert re.search(rf"^kernel_clone pid=\d+\nkernel_clone__return .* ret={child}$", text, re.M)
    assert ' word=-70000 name="last" user_ustring="pointers"' in text
    assert re.search(r"^pt_work__return .* ret=0x7$", text, re.M)


CHAIN = ["pt_inner", "pt_middle", "pt_outer", "pt_command", "pt_write"]


@every_kernel
@realtime
def test_a_stack_starts_at_the_hit(probing):
    probing.write("p:s pt_inner n=$comm do stack")
    hit, = probing.hits("chain")
    assert re.match(r's n="sh" stack=pt_inner\+0x\w+/0x\w+ \[probe_target\]<pt_middle\+', hit)
    assert functions(hit)[:5] == CHAIN and "vfs_write" in functions(hit)


@every_kernel
def test_a_stack_sees_through_return_probes(probing):
    probing.write("p:plain pt_inner do stack")
    plain = probing.hits("chain")[0].split("<")[1:]
    probing.write("-:*", "p:early pt_inner do stack",
                  *(f"r:r{n}{copy} {CHAIN[n]} do stack" for n in range(4) for copy in "ab"),
                  "p:late pt_inner do stack")
    hits = probing.hits("chain")
    assert len(hits) == 10
    for hit in hits:
        depth = int(hit[1]) if hit[0] == "r" else 0
        assert functions(hit)[0] == CHAIN[depth]
        assert hit.split("<")[1:] == plain[depth:], hit


@every_arch
@realtime
def test_a_stack_in_recursion_and_in_an_interrupt(probing):
    probing.write("r:r pt_recurse do stack")
    for depth, hit in zip((3, 2, 1), probing.hits("recurse 3"), strict=True):
        assert functions(hit)[:depth + 1] == ["pt_recurse"] * depth + ["pt_command"]

    probing.write("-:*", "p:s pt_inner do stack")
    deep, interrupt = probing.hits("recurse 80", "interrupt")
    assert functions(deep) == ["pt_inner", *["pt_recurse"] * 63, "..."]
    assert functions(interrupt)[:4] == [*CHAIN[:3], "pt_in_irq"]
    assert "pt_write" in functions(interrupt)


@every_arch
def test_a_stack_in_the_middle_of_a_function(probing):
    """Only where a prologue or an epilogue is half done may the caller be off."""
    probing.offer(f"p:at{n} pt_middle+{n} do stack" for n in probing.offsets("pt_middle"))
    chains = [functions(hit) for hit in probing.hits("chain")]
    assert len(chains) >= 5 and all(chain[0] == "pt_middle" for chain in chains)
    wrong = [chain for chain in chains if chain[:4] != CHAIN[1:]]
    assert len(wrong) <= len(chains) / 3, wrong
    assert all("pt_write" in chain for chain in wrong)


def test_a_fault_in_a_read_does_not_hit_the_probes_again(probing):
    unmapped = f"bad=@{2**64 - 2**24 - 2**16:#x}:u32"
    probing.write(f"p:outer pt_every {unmapped}", f"p:inner search_exception_tables {unmapped}")
    assert "outer bad=(fault)" in probing.hits("every 1 1")
    assert probing.listing()[1].missed > 0
