# SPDX-License-Identifier: GPL-2.0
"""Names in tt's definitions, against the BTF of tt_names_kernel.c, under ASan and UBSan."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import native

HERE = Path(__file__).parent
CHECKOUT = HERE.parent.parent
TOOLS = CHECKOUT / "tools"
SOURCES = [HERE / "tt_driver.c", *native.TT_BTF_PARTS,
           *(file for file in native.TT_PARTS if file.parts[-2:] != ("names", "absent.c"))]

# What BTF does not describe: a clone, a namesake, assembly, and a module without BTF.
UNDESCRIBED = ["fs_size.isra.0", "fs_twin", "fs_asm", "bare_read\t[bare]"]


def run(*argv):
    return subprocess.run(list(map(str, argv)), check=True, text=True, capture_output=True).stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A stand-in for /sys/kernel/btf, with kallsyms in it too."""
    folder = tmp_path_factory.mktemp("kernel")
    symbols = []
    for name, define, base, tag in [
            ("vmlinux", "-UMODULE", [], ""),
            ("mod", "-DMODULE", [f"--btf_base={folder}/vmlinux"], "\t[mod]")]:
        code = folder / f"{name}.o"
        run("clang", "-g", "-w", "-c", define, HERE / "tt_names_kernel.c", "-o", code)
        run("pahole", *base, f"--btf_encode_detached={folder / name}", code)
        symbols += [line + tag for line in run("nm", "-n", code).splitlines()]
    symbols += [f"0 t {symbol}" for symbol in UNDESCRIBED]
    (folder / "kallsyms").write_text("".join(f"{line}\n" for line in symbols))
    return folder


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    program = tmp_path_factory.mktemp("tt") / "driver"
    run("gcc", "-g", "-Wall", "-Werror", "-fsanitize=address,undefined", "-D_GNU_SOURCE",
        "-fno-sanitize-recover=all", '-DTT_VERSION="1"', f"-I{TOOLS}",
        f"-I{TOOLS}/include", f"-I{CHECKOUT}", *SOURCES, "-o", program, "-lbpf")

    def resolve(kernel, definition, job="lines"):
        return subprocess.run([program, job, kernel, definition], input="", text=True,
                              capture_output=True, env={"ASAN_OPTIONS": "detect_leaks=0"})
    return resolve


@pytest.fixture
def clauses(driver, folder):
    """What follows the site in each line, by site; and what tt said."""
    def resolve(definition):
        result = driver(folder, definition)
        assert result.returncode == 0, result.stderr
        lines = [(line + " ").split(" ", 2) for line in result.stdout.splitlines()]
        return {site: rest.strip() for _, site, rest in lines}, result.stderr
    return resolve


@pytest.mark.parametrize("written, rewritten", [
    ("count", "count=$arg3:u64"),
    ("n=count:x32", "n=$arg3:x32"),
    ("node", "node=$arg1:x64"),
    ("buf", "buf=$arg2:x64"),
    ("buf:string", "buf=+u0($arg2):ustring"),
    ("buf:char[4]", "buf=+u0($arg2):char[4]"),
    ("count:string", "count=+0($arg3):string"),
    ("node->number", "number=+0($arg1):u64"),
    ("node->users", "users=+8($arg1):s32"),
    ("node->minor", "minor=+18($arg1):s16"),
    ("node->label", "label=+24($arg1):char[8]"),
    ("node->bytes", "bytes=+32($arg1):x8[8]"),
    ("node->bytes:string", "bytes=+32($arg1):char[8]"),
    ("node->dirty", "dirty=+12($arg1):b1@0/8"),
    ("node->number:errno $retval:errno", "number=+0($arg1):errno64 ret=$retval:errno64"),
    ("count +0($retval)", "count=$arg3:u64 arg2=+0($retval)"),
    ("node->bytes:x64", "bytes=+32($arg1):x64"),
    ("node->name", "name=+0(+40($arg1)):string"),
    ("node->open", "open=+48($arg1):symbol"),
    ("node->parent->pair.high", "high=+60(+72($arg1)):s32"),
    ("node->number node->parent->number", "number=+0($arg1):u64 number_2=+0(+72($arg1)):u64"),
    ("+4(+8(node->parent)):u8", "parent=+4(+8(+72($arg1))):u8"),
    ("count %di $comm", "count=$arg3:u64 arg2=%di arg3=$comm"),
    ("$arg* count:x8", "node=$arg1:x64 buf=$arg2:x64 count=$arg3:x8"),
    ("count $retval do stack # why", "count=$arg3:u64 ret=$retval:errno64 do stack # why"),
    ("if count>1&&$pid != 2||$retval<0 do freeze",
     "count=$arg3:u64 ret=$retval:errno64 if count > 1 && $pid != 2 || ret < 0 do freeze"),
    ("n=node->number if node->number == 1 || n == 2", "n=+0($arg1):u64 if n == 1 || n == 2"),
    ('if node->label ~ "a b&&#*"', 'label=+24($arg1):char[8] if label ~ "a b&&#*"'),
    ("node->pid if arg_pid == 1", "pid=+88($arg1):s32 if pid == 1"),
])
def test_a_name_becomes_a_fetch_and_a_type(clauses, written, rewritten):
    assert clauses(f"r:fs_read {written}") == ({"fs_read": rewritten}, "")


@pytest.mark.parametrize("definition, rewritten", [
    ("p:fs_open $arg*", "path=+0($arg1):string mode=$arg2:s32 create=$arg3:u8 letter=$arg4:char"),
    ("p:fs_open if mode == MODE_WRITE || mode == MODE_BAD",
     "mode=$arg2:s32 if mode == 1 || mode == -1"),
    ("r:fs_lookup $arg* $retval", "node=$arg1:x64 arg_ret=$arg2:s32 ret=$retval:errptr"),
    ("r:fs_lookup node->number $retval->pid", "number=+u0($arg1):u64 pid=+88($retval):s32"),
    ("r:fs_lookup if $retval < 0", "ret=$retval:errptr if ret < 0"),
    ("r:kinds k->port k->check k->blocks $retval if port == 8080",
     "port=+0($arg1):u16be check=+2($arg1):x16be blocks=+4($arg1):u32le ret=$retval:u64be"
     " if port == 8080"),
    ("p:kinds k->low:x8 k->across k->flag if k->mode == MODE_BAD",
     "low=+8($arg1):xb5@0/8 across=+8($arg1):sb6@5/16 flag=+9($arg1):b1@5/8"
     " mode=+9($arg1):sb2@3/8 if mode == -1"),
    ("p:kinds k->ip k->path name if k->wide == WIDE_HIGH",
     "ip=+40($arg1):symbol path=+56($arg1):string name=+u0($arg3):ustring wide=+32($arg1):u64"
     f" if wide == {1 << 63}"),
    ("r:map caller if $retval == -ENOMEM",
     "caller=$arg1:symbol ret=$retval:errval if ret == -ENOMEM"),
    ("r:map if $retval > 0xfffffffffffff000", "ret=$retval:u64 if ret > 0xfffffffffffff000"),
    ("r:page_mask $retval", "ret=$retval:u64"),
    ("r:length $retval", "ret=$retval:u64"),
    ("r:number $retval", "ret=$retval:u64"),
    ("r:delta $retval", "ret=$retval:s64"),
    ("r:namecmp $retval", "ret=$retval:s32"),
    ("r:wrapped $retval", "ret=$retval:s32"),
    ("p:kinds flags", "flags=$arg4:u64"),
    ("p:kvm_step pc", "pc=$arg1:u64"),
    ("p:by_value pair.high", "high=$arg2:sb32@32/64"),
    ("t:mod_event call_site", "call_site=$arg2:symbol"),
    ("p:by_value users pair.low pair.second after",
     "users=$arg1:s32 low=$arg2:s32 second=$arg3:s64 after=$arg4:s32"),
    ("p:returns_big first", f"first=$arg{1 if platform.machine() == 'aarch64' else 2}:s32"),
    ("p:mod_read node->pair.second flag", "second=+64($arg1):s64 flag=$arg2:u8"),
    ("t:fs_event $arg*", "node=$arg1:x64 pid=$arg2:s32"),
    ("t:mod_event depth", "depth=$arg1:s32"),
    ("t:fs_event a=$arg2:u8", "a=$arg2:u8"),
])
def test_kinds_of_parameters(clauses, definition, rewritten):
    found, said = clauses(definition)
    assert (list(found.values()), said) == ([rewritten], "")


@pytest.mark.parametrize("definition, rewritten", [
    ("r:fs_open $retval", "ret=$retval:errno32"),
    ("r:fs_open %di $retval $retval if ret < 0",
     "arg1=%di ret=$retval:errno32 arg3=$retval:errno32 if ret < 0"),
    ("r:fs_open $retval ret=%di", "arg1=$retval:errno32 ret=%di"),
    ("r:fs_open $retval:errno", "ret=$retval:errno32"),
    ("r:fs_open r=$retval if r < 0", "r=$retval:errno32 if r < 0"),
    ("r:fs_open r=$retval:x64", "r=$retval:x64"),
    ("r:fs_open r=$retval if r == 0xfffffffe", "r=$retval if r == 0xfffffffe"),
    ("r:fs_size.isra.0 $retval", "ret=$retval"),
    ("r:nonesuch $retval", "$retval"),
])
def test_a_definition_without_names_only_gains_a_type(clauses, definition, rewritten):
    found, said = clauses(definition)
    assert (list(found.values()), said) == ([rewritten], "")


@pytest.mark.parametrize("definition, line", [
    ("p:fs_close fs_open", "p:g/fs_close fs_open"),
    ("p:mine count", "p:g/mine count"),
    ("p:fs_close count", "p:g/fs_close count"),
    ("p:fs_size count", "p:g/fs_size fs_size count=$arg1:s32"),
    ("p:fs_size count:u8", "p:g/fs_size fs_size count=$arg1:u8"),
    ("p:mine fs_size count", "p:g/mine fs_size count=$arg1:s32"),
    ("p:mod:mod_read flag", "p:g/mod_read mod:mod_read flag=$arg2:u8"),
    ("f:fs_size%return count", "f:g/fs_size fs_size%return count=$arg1:s32"),
])
def test_the_second_word_is_a_function_or_a_parameter(driver, folder, definition, line):
    assert driver(folder, definition).stdout == line + "\n"


def test_a_glob_gives_each_function_what_is_known_of_it(clauses):
    found, said = clauses("r:fs_[acst]* $arg* $retval")
    assert found == {"fs_size": "count=$arg1:s32 ret=$retval:u32", "fs_close": "node=$arg1:x64",
                     "fs_size.isra.0": "", "fs_twin$1": "ret=$retval", "fs_twin$2": "ret=$retval",
                     "fs_asm": "ret=$retval"}
    assert "not every parameter is recorded in 4 of 6 functions" in said


def test_a_glob_leaves_out_the_functions_that_it_does_not_fit(clauses):
    found, said = clauses("p:fs_* count")
    assert list(found) == ["fs_read", "fs_size"] and "left out 7 of 9 functions" in said
    found, said = clauses("r:fs_[cors]* if $retval == -2")
    assert list(found) == ["fs_read", "fs_open"] and "left out 3 of 5 functions" in said


def test_a_glob_of_tracepoints(clauses):
    assert clauses("t:*_event") == ({"fs_event": "", "mod_event": ""}, "")


def test_all_parameters_are_those_with_a_known_place(clauses):
    found, said = clauses("p:by_memory $arg*")
    assert found == {"by_memory": "before=$arg1:s32"} and "not every parameter" in said


@pytest.mark.parametrize("definition, reason", [
    ("p:fs_read cuont", "no parameter cuont; the nearest are count, "),
    ("p:fs_read if cuont > 1", "no parameter cuont"),
    ("p:fs_read node->numbr", "node has no member numbr; the nearest are number, "),
    ("p:fs_read node->mino", "the nearest are minor, "),
    ("p:fs_raed $arg*", "no function fs_raed; the nearest are fs_read, "),
    ("t:fs_evnt $arg*", "no tracepoint fs_evnt; the nearest are fs_event, mod_event"),
    ("p:fs_open if mode == MODE_RED", "no constant MODE_RED; the nearest are MODE_READ"),
    ("p:fs_read node.number", "write node->number"),
    ("p:fs_read node->pair->low", "write node->pair.low"),
    ("p:fs_read count->x", "count has no members"),
    ("p:fs_read node->hidden->x", "members of struct hidden"),
    ("p:fs_read if node->dirty == 2", "never true: dirty is from 0 to 1"),
    ("p:fs_open if create == 2", "never true: create is from 0 to 1"),
    ("r:fs_size if $retval < 0", "never true: ret is unsigned"),
    ("r:fs_asm if $retval < 0", "it has no type, since BTF does not describe fs_asm"),
    ('p:fs_read if node->label == "nine-long"', "label has at most 8 bytes"),
    ("p:fs_read +0(node->dirty)", "no address"),
    ("p:kinds k->low:string", "cannot fetch as string"),
    ("p:kinds k->ratio", "floating-point"),
    ("p:kinds k->huge", "no number of 8, 16, 32 or 64 bits"),
    ("p:kinds k->numbers", "only those of bytes"),
    ("p:kinds k->counts->value", "on each CPU"),
    ("p:kinds letters.text", "array in a register"),
    ("p:by_crooked after", "cannot tell"),
    ("p:by_point after", "cannot tell"),
    ("r:fs_close $retval", "returns nothing"),
    ("p:fs_read node->pair", "whole struct"),
    ("p:fs_read node" + "->parent" * 9, "at most 8 pointers"),
    ("p:fs_read a=$arg*", "takes no name"),
    ('p:fs_read if count == "x"', "count is a number"),
    ("p:fs_read+4 count", "only at a function's entry"),
    ("r:fs_close node $retval", "returns nothing"),
    ("r:returns_big first $retval", "not one word"),
    ("p:by_memory after", "cannot tell"),
    ("p:straddles after", "cannot tell"),
    ("p:too_many q", "lies beyond"),
    ("p:fs_size.isra.0 count", "the compiler made"),
    ("p:fs_twin first", "give a register and a type instead, such as $arg1:s32"),
    ("p:fs_twin first", "2 functions are called fs_twin"),
    ("p:fs_asm $arg*", "BTF does not describe fs_asm"),
    ("p:bare_read $arg*", "the module bare has no BTF"),
    ("p:fs_* nonesuch", "fits none of the 9 functions"),
    ("t:fs_event +0($arg3)", "no $arg3, only 2 parameters"),
])
def test_refusals(driver, folder, definition, reason):
    result = driver(folder, definition)
    assert (result.returncode, result.stdout) == (1, "") and reason in result.stderr


@pytest.mark.parametrize("function, path, count", [
    ("fs_read", "node.parent.pair->low", 1), ("fs_read", "node->users->comm", 0),
    ("fs_read", "node.pair", 0), ("kinds", "k->tail", 3), ("kinds", "k->none", 3),
    ("kinds", "k->sector", 1), ("kinds", "k->foreign", 2)])
def test_advice_works(driver, folder, function, path, count):
    result = driver(folder, f"p:x {function} {path}")
    advised = re.findall(r"\b(?:node|k)[-.][^\s,]+", result.stderr.partition("; write")[2])
    assert result.returncode == 1 and len(advised) == count, result.stderr
    assert driver(folder, f"p:x {function} {' '.join(advised)}").returncode == 0


def test_a_big_endian_kernel_counts_bits_from_the_top(driver, tmp_path):
    code = tmp_path / "code.o"
    run("clang", "-g", "-w", "-c", "--target=powerpc64-linux", "-mabi=elfv2",
        HERE / "tt_names_kernel.c", "-o", code)
    run("pahole", f"--btf_encode_detached={tmp_path}/vmlinux", code)
    (tmp_path / "kallsyms").write_text("0 T kinds\n")
    assert driver(tmp_path, "p:kinds k->low k->across k->blocks").stdout.split()[2:] == [
        "low=+8($arg1):b5@3/8", "across=+8($arg1):sb6@5/16", "blocks=+4($arg1):u32le"]


def test_a_glob_leaves_out_the_results_that_are_never_negative(clauses):
    found, said = clauses("r:fs_[aos]* if $retval < 0")
    assert list(found) == ["fs_open"] and "left out 3 of 4 functions" in said


@pytest.mark.parametrize("btf, reason", [(None, "this kernel has no BTF"), ("junk", "cannot read")])
def test_without_btf_only_names_are_refused(driver, folder, tmp_path, btf, reason):
    shutil.copy(folder / "kallsyms", tmp_path)
    if btf:
        (tmp_path / "vmlinux").write_text(btf)
    result = driver(tmp_path, "p:fs_size $arg*")
    assert result.returncode == 1 and reason in result.stderr
    assert driver(tmp_path, "r:fs_size $retval").stdout == "r:g/fs_size fs_size $retval\n"


INLINED_TWIN = ("static inline int twin(char *text) { return *text; }\n"
                "int caller(char *text) { return twin(text); }\n")


def functions(letter):
    return "".join(f"int {letter}{n * 97 % 300}(int p{n}) {{ return {n}; }}\n" for n in range(300))


def pahole_compares():
    """From 1.25 on, the kernel's build has it leave out functions whose namesakes differ."""
    return run("pahole", "--version").strip() >= "v1.25"


def link(folder, *sources):
    for number, text in enumerate(sources):
        (folder / f"{number}.c").write_text(text)
    code = folder / "code"
    run("gcc", "-g", "-O1", "-shared", "-nostdlib", *sorted(folder.glob("*.c")), "-o", code)
    flags = ["--skip_encoding_btf_inconsistent_proto", "--btf_gen_optimized"] * pahole_compares()
    run("pahole", *flags, f"--btf_encode_detached={folder}/vmlinux", code)
    (folder / "kallsyms").write_text(run("nm", "-n", code))


def test_a_namesake_in_the_file_before_does_not_lend_the_trampoline(driver, tmp_path):
    """The real twin takes parameters on the stack, and its neighbours are the inlined one's too."""
    nine = ", ".join(f"long p{n}" for n in range(9))
    link(tmp_path, functions("g") + INLINED_TWIN,
         f"long twin({nine}) {{ return p8; }}\n" + functions("f"))
    vouched = driver(tmp_path, "r:*", "vouched").stdout.split()
    assert "twin" not in vouched and len({*vouched[1::2]}) > 590


def test_an_inlined_namesake_does_not_lend_its_prototype(driver, tmp_path):
    """pahole meets the first file's twin first, although only the last file's has a symbol."""
    link(tmp_path, INLINED_TWIN, functions("g"),
         functions("f") + "long twin(long number) { return number; }\n")
    result = driver(tmp_path, "p:twin $arg*")
    reason = "BTF" if pahole_compares() else "in another source file"
    assert result.returncode == 1 and reason in result.stderr, result.stdout
    assert driver(tmp_path, "p:f97 $arg*").stdout == "p:g/f97 f97 p1=$arg1:s32\n"


def test_a_tt_without_libbpf_names_the_package(tmp_path):
    """tt fails for the library before it reads anything about the kernel."""
    shutil.copytree(TOOLS, tmp_path / "tools", ignore=shutil.ignore_patterns("tt", ".*"))
    for name in ("common", "docs", "module", "user"):
        (tmp_path / name).symlink_to(CHECKOUT / name)
    assert "no libbpf" in run("make", "-C", tmp_path / "tools", "LIBBPF=", "CFLAGS=")
    result = subprocess.run([tmp_path / "tools/tt", "resolve", "p:vfs_read $arg*"], text=True,
                            capture_output=True)
    assert result.returncode == 1 and "install libbpf-dev" in result.stderr
