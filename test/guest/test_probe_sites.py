# SPDX-License-Identifier: GPL-2.0
"""Where a probe may go, and which function a name means."""

import pytest

from guest.probing import Probing
from lab import boot
from matrix import every_arch, every_kernel, every_version, slow_on
from measuring import saved
from traces import PROBES, client

CALL = "echo 1 >/sys/module/namesakes/parameters/call"


def symbols(probing, pattern):
    """The kernel's functions that match an extended regular expression."""
    return probing.sh(f"grep -E ' [tTW] ({pattern})$' /proc/kallsyms | cut -d ' ' -f 3").split()


@pytest.mark.kernels("x86_64-6.12", "x86_64-6.1", "x86_64-7.3")
@slow_on("x86_64-7.3")
def test_what_the_kernel_patches_or_runs_for_a_trap_is_refused(probing):
    """All are linked after fs/, and none is on the kernel's blacklist under every name."""
    names = symbols(probing, "preempt_schedule_notrace|__SCT__tp_func_sched_switch|"
                    "srso_return_thunk|__x86_return_thunk|__x86_indirect_thunk_rax|__memcpy|"
                    "__sw_hweight64|__get_user_8|search_extable|report_bug")
    assert len(names) == 10
    probing.offer(f"{kind}:x {name}" for name in names for kind in "pr")
    assert probing.listing() == []


@pytest.mark.kernels("x86_64-6.12")
@pytest.mark.parametrize("name", ["timetrace_exit", "timetrace:cleanup_module", "cleanup_module+1"])
def test_a_modules_last_function_is_refused_before_the_kernel_decodes_it(probing, name):
    """Whether the kernel would oops depends on the function's length, so the reason must show."""
    assert "a module's last function" in probing.refusal(f"p:x {name}")


@every_kernel
def test_the_plain_functions_of_lib_can_be_probed(probing):
    names = ["hex_to_bin", "bin2hex", "kstrtoull", "vsnprintf", "rb_insert_color", "xa_load",
             "radix_tree_lookup", "idr_alloc", "strsep", "strlen", "sort", "iov_iter_advance"]
    probing.write(*(f"{kind}:{name} {name}" for name in names for kind in "pr"))
    probing.call("count 1 1")
    rows = probing.listing()
    assert len(rows) == 2 * len(names)
    assert all(row.hits for row in rows if row.definition.endswith("vsnprintf"))


@every_arch
def test_a_module_gets_no_exception(probing):
    probing.guest.insmod("namesakes")
    assert "(notrace)" in probing.refusal("p:x untraced")


@pytest.mark.kernels("x86_64-6.1", "x86_64-7.3")
@slow_on("x86_64-7.3")
def test_a_cold_part_is_no_entry(probing):
    colds = symbols(probing, r"(ip|tcp|pci|acpi)_[a-z_]+\.cold")[:10]
    assert len(colds) == 10
    probing.offer(f"p:x {name}" for name in colds)
    taken = [line.split()[1] for line in probing.definitions()]
    assert taken
    for name in taken:
        assert "needs the entry" in probing.refusal(f"r:x {name}")


@slow_on("x86_64-6.12")
def test_a_shared_name_is_refused_with_the_ways_to_choose(probing):
    count = len(symbols(probing, "m_show"))
    assert f"; vmlinux:m_show$1 to ${count}, in:" in probing.refusal("p:x m_show")
    assert "not that many" in probing.refusal(f"p:x m_show${count + 1}")

    probing.guest.insmod("namesakes")
    for line in "p:x pipe_poll", "r:x pipe_poll$1":
        assert "; vmlinux:pipe_poll, namesakes:pipe_poll, in:" in probing.refusal(line)
    probing.write("p:a vmlinux:pipe_poll", "p:b namesakes:pipe_poll", "r9:c namesakes:pipe_poll$1")
    probing.sh(CALL)
    assert [hit.split()[0] for hit in probing.messages()] == ["b", "c"]
    assert "no such symbol" in probing.refusal("p:x vmlinux:pt_work")


@every_arch
@every_version
def test_a_number_chooses_among_namesakes(probing):
    """The files of the modules and of the mounts each have an m_show(), linked in that order."""
    forms = ["p:a{0} m_show${0}", "r:b{0} m_show${0}", "r9:c{0} m_show${0}",
             "p:d{0} m_show${0} $stack"]
    probing.write(*(form.format(n) for n in (1, 2) for form in forms))
    for n, file in (1, "/proc/modules"), (2, "/proc/mounts"):
        probing.sh(f"cat {file}")
        assert {hit.split()[0] for hit in probing.messages()} == {f"{form}{n}" for form in "abcd"}


@pytest.mark.kernels("x86_64-6.12", "x86_64-6.1")
def test_tt_takes_every_namesake_and_one_alias(probing):
    probing.guest.insmod("namesakes")
    probing.guest.put("/tmp/script", f"cat /proc/modules /proc/mounts; {CALL}")
    lines = probing.sh("tt record -o /tmp/t -F -p p:m_show -p 'r:pipe_pol?' -p 'r:*_sys_getpid' "
                       "-p 'r:__ia32_sys_getpi?' -- sh /tmp/script").splitlines()
    names = [message.split()[0] for message in saved(probing.guest)]
    assert (names.count("m_show"), names.count("pipe_poll")) == (len(lines), 1)
    assert [name for name in names if "getpid" in name] == ["__x64_sys_getpid"]


@pytest.mark.kernels("x86_64-6.12")
def test_freed_code_is_refused_as_such(probing):
    assert "freed after booting (__init)" in probing.refusal("p:x start_kernel")


@every_arch
@every_version
def test_a_variable_does_not_hide_a_modules_function(probing):
    probing.guest.insmod("namesakes")
    probing.write("p:a log_buf_len", "r:b log_buf_len")
    probing.sh(CALL)
    assert [hit.split()[0] for hit in probing.messages()] == ["a", "b"]


@slow_on("x86_64-6.12")
def test_a_renamed_function_gets_a_hint_that_works(probing):
    [clone, *_] = symbols(probing, r"finish_task_switch\.isra\.0|drop_sysctl_table\.part\.0")
    hint = probing.refusal(f"p:x {clone.partition('.')[0]}")
    assert f" to {clone}," in hint
    probing.write(f"p:x {clone}")


@pytest.mark.kernels("ppc64le-6.12")
def test_an_offset_that_calls_skip_gets_a_warning(probing):
    probing.write("p:x __sys_sendto+4")
    assert "enter __sys_sendto at +8" in probing.status()["last_error"]


@every_arch
@every_version
def test_an_old_address_does_not_take_a_new_modules_name(probing):
    guest = probing.guest
    guest.insmod("tt_client")
    probing.write("p:hit pt_inner do stack")
    probing.call("chain")
    client(guest, "task pointers")
    guest.rmmod("probe_target")
    guest.rmmod("tt_client")
    # The same sizes come back to the same addresses; anything else might not.
    guest.insmod("probe_target")
    guest.insmod("tt_client")
    client(guest, "task pointers")

    hit, *messages = probing.messages()
    assert " stack=0x" in hit and "[probe_target]" not in hit and "<vfs_write+" in hit
    old, new = [message for message in messages if message.startswith("own ")]
    assert old.startswith("own 0x") and new == "own count_up [tt_client]"


@pytest.mark.kernels("ppc64le-6.*")
@slow_on("ppc64le-6.12")
def test_a_return_probe_must_be_older_than_the_function_graph(kernel):
    """Otherwise that tracer takes the hook off again, and a later return goes astray."""
    with boot(kernel) as guest:
        probing = Probing(guest)
        tracer = "cd /sys/kernel/tracing; echo pt_inner >set_ftrace_filter; echo %s >current_tracer"
        guest.sh(tracer % "function_graph")
        for line in "r pt_inner", "r9 pt_inner":
            assert "start function_graph after" in probing.refusal(line)
        assert "start function_graph after" in guest.run("tt record -p 'r:pt_*' -- true").stderr
        probing.write("p:in pt_inner")

        # This shell outlives the tracer, and so still has the stack that the tracer gave it.
        guest.sh(f"{tracer % 'nop'}; echo 'r:inner pt_inner' >{PROBES}")
        probing.write("r9:middle pt_middle")
        guest.sh(tracer % "function_graph")
        probing.control("clear")
        assert [hit.split()[0] for hit in probing.hits("chain")] == ["in", "inner", "middle"]
