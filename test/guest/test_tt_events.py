# SPDX-License-Identifier: GPL-2.0
"""tt record's names, tracepoints and scopes, and tt resolve. See also unit/test_tt_names.py."""

import re
import subprocess

import pytest

from lab import boot
from matrix import every_arch, slow_on, with_network_and_btf
from measuring import WORK, assert_clean, in_background, load_with_target, refusal, saved
from traces import PROBES, read, read_file, until

STRANGER = "while :; do echo count 7 7 >/proc/probe_target; usleep 10000; done"


@pytest.fixture
def loaded(guest):
    guest.insmod("timetrace", events_per_cpu=65536)
    guest.insmod("probe_target")
    return guest


@pytest.fixture
def disk(tmp_path):
    subprocess.run(["/sbin/mke2fs", "-q", "-t", "ext4", tmp_path / "disk", "16M"], check=True)
    return tmp_path / "disk"


def hits(guest, *names):
    """The saved hits as (name, pid, message); all of them, or those with these names."""
    messages = read_file(guest, "/tmp/t").messages
    found = [re.match(r"(\w+) pid=(\d+)", message) for message in messages]
    return [(hit[1], int(hit[2]), hit.string) for hit in found
            if hit and (not names or hit[1] in names)]


def older_tasks(guest):
    return {int(pid): comm for pid, comm in
            re.findall(r'^# task: pid=(\d+) comm="(.*)"$', guest.get("/tmp/t").decode(), re.M)}


def unnamed(guest):
    """The pids of hits that neither a "# task:" line nor an event gives a name."""
    named = re.findall(r'comm="[^"]*" \w+_pid=(\d+)', guest.get("/tmp/t").decode())
    return {pid for _, pid, _ in hits(guest)} - set(older_tasks(guest)) - set(map(int, named))


@pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12")
@slow_on("ppc64le-6.12")
def test_which_call_failed_and_why(kernel, disk):
    with boot(kernel, disk=disk) as guest:
        guest.insmod("timetrace", events_per_cpu=65536)
        guest.sh("mount -t ext4 /dev/vda /mnt; mkdir -p /mnt/full/x; "
                 "while :; do touch /mnt/other; usleep 10000; done >/dev/null 2>&1 &")
        result = guest.run("tt record -o /tmp/t -F -e sched -p 'r:ext4_* $arg* $retval' -- "
                           "sh -c 'echo $$; sleep 0.2; exec rmdir /mnt/full'")
        assert result.status == 1 and "none was lost" in result.stderr, result.stderr
        [(_, _, failed)] = hits(guest, "ext4_rmdir")
        assert re.search(r" dir=0x\w+ dentry=0x\w+ ret=-ENOTEMPTY$", failed)

        command = int(result.stdout)
        assert {pid for name, pid, _ in hits(guest) if name.startswith("ext4_")} == {command}
        others = {name for name, pid, _ in hits(guest) if pid != command}
        assert "sched_switch" in others and all(re.match("sched_|task_rename", n) for n in others)
        assert not unnamed(guest)

        guest.sh(f"tt record -o /tmp/t -F -p 'r:ext4_* if $retval < 0' -- touch /mnt/{'x' * 300};:")
        assert "ext4_lookup ret=-ENAMETOOLONG" in saved(guest)
        assert all("=-" in message for _, _, message in hits(guest))


@with_network_and_btf
@every_arch
def test_names(loaded):
    inode = int(loaded.sh("echo hello >/tmp/file; stat -c %i /tmp/file"))
    loaded.sh("tt record -o /tmp/t -F -p 'r:vfs_read count file->f_inode->i_ino "
              "file->f_path.dentry->d_name.name buf:string $retval if count == 77' "
              "-p 'r:do_sys_openat2 dfd filename $retval if filename ~ \"/no*\"' "
              "-e task:task_rename "
              "-- sh -c 'dd if=/tmp/file of=/dev/null bs=77 count=1; cat /nonesuch; true'")
    events = saved(loaded)
    assert [e for e in events if e.startswith(
        f'vfs_read count=77 i_ino={inode} name="file" buf="hello\\x0a') and e.endswith(" ret=6")]
    assert 'do_sys_openat2 dfd=-100 filename="/nonesuch" ret=-ENOENT' in events
    assert [e for e in events if re.fullmatch(r'task_rename task=0x\w+ comm="cat"', e)]
    assert_clean(loaded)


@with_network_and_btf
def test_resolve_needs_no_module_and_its_lines_work(guest):
    definitions = "'p:ksys_dup3 newfd' 'p:mine/x vfs_fsync_rang[e] end'"
    lines = guest.sh(f'su user -c "tt resolve {definitions}"')
    assert lines == ("p:tt/ksys_dup3 ksys_dup3 newfd=$arg2:u32\n"
                     "p:mine/x vfs_fsync_range end=$arg3:s64\n")
    load_with_target(guest)
    guest.sh(f"cat >{PROBES}; (exec 9>&1)", stdin=lines.encode())
    assert [message for message in read(guest).messages if message.endswith(" newfd=9")]


@with_network_and_btf
def test_what_is_unknown_is_refused_with_the_near_names(loaded):
    for arguments, reason in [
            ("-p 'p:vfs_read cuont'", "the nearest are count"),
            ("-p 'p:vfs_read file->f_inod'", "the nearest are f_inode"),
            ("-p 'p:pt_work $arg*'", "the module probe_target has no BTF"),
            ("-p 't:sched_waking $arg2'", "only 1 parameter"),
            ("-e shed:sched_switch", "the nearest are sched"),
            ("-p t:irq:sched_switch", "irq has no event sched_switch"),
            ("-e sched:sched_swich", "the nearest are sched_switch"),
            ("-e syscalls:sys_enter_read", "-e syscalls"),
            ("-e ftrace:print", "no tracepoint"),
            ("-P 99999", "no process 99999")]:
        assert reason in refusal(loaded, f"tt record -o /tmp/t {arguments} -- true")
    assert_clean(loaded)


@pytest.mark.kernels("ppc64le-6.1")
def test_a_kernel_without_btf(loaded):
    assert "has no BTF" in refusal(loaded, "tt record -o /tmp/t -p 'p:vfs_read count' -- true")
    result = loaded.run("tt record -o /tmp/t -e sched,signal:signal_generate -- true")
    assert result.status == 0 and "recording no parameters" in result.stderr
    assert "signal_generate" in saved(loaded)
    assert 'comm="true"' in hits(loaded, "sched_process_exit")[0][2]


def test_a_set_in_full_takes_the_place_of_its_part_of_flight(loaded):
    probes = loaded.sh(f"tt record -o /tmp/t -e flight,syscalls -- cat {PROBES}")
    forms = re.findall(r"^t:\S+ (\w+) \$(\w+) ", probes, re.M)
    assert len(forms) == len(dict(forms))
    assert dict(forms).items() >= {("sys_enter", "fields"), ("sched_switch", "brief"),
                                   ("softirq_raise", "brief"), ("task_rename", "fields")}


@with_network_and_btf
@every_arch
def test_the_sets(loaded):
    result = loaded.run("tt record -o /tmp/t -e irq,syscalls -e block,net,work,irq -- sh -c "
                        "'ip link set lo up; ping -c 1 127.0.0.1; ip link set lo down; sleep 1'")
    assert result.status == 0 and "left out" not in result.stderr, result.stderr
    assert {name for name, _, _ in hits(loaded)} >= {
        "softirq_entry", "sys_enter", "sys_exit", "net_dev_xmit", "workqueue_execute_start"}
    assert [hit for hit in hits(loaded, "sys_enter") if " call=execve " in hit[2]]
    assert not unnamed(loaded) and older_tasks(loaded)[2] == "kthreadd"
    assert_clean(loaded)


@with_network_and_btf
def test_globs_of_tracepoints_without_a_mounted_tracefs(loaded):
    loaded.sh("unshare -m sh -c \"umount -a -t tracefs; ! grep tracefs /proc/mounts && "
              "tt record -o /tmp/t -e 'sig*:*_generate' -p 't:sched_process_e* p->comm' -- true\"")
    assert {'sched_process_exec comm="true"', 'sched_process_exit comm="true"'} < set(saved(loaded))
    assert " sig=17 " in hits(loaded, "signal_generate")[0][2]


def test_only_the_command_and_its_descendants(loaded):
    loaded.sh(f"{STRANGER} >/dev/null 2>&1 &")
    loaded.put("/tmp/script", f"sleep 0.3; ({WORK}; true); true")
    loaded.sh("tt record -o /tmp/t -F -e syscalls -p p:pt_work -- sh /tmp/script")
    assert len(hits(loaded, "pt_work")) == 3
    assert not unnamed(loaded) and list(older_tasks(loaded).values()) == ["tt"]


def test_a_running_process_until_it_ends(loaded):
    loaded.sh(f"{STRANGER} >/dev/null 2>&1 &")
    loaded.sh("mkfifo /tmp/go /tmp/ready")
    loaded.put("/tmp/script", f"""
        printf 'a"b' >/proc/self/comm
        (: >/tmp/ready; read -r _ </tmp/go; {WORK}; true) &
        wait; sleep 0.3; {WORK}; true""")
    pid = int(loaded.sh("sh /tmp/script >/dev/null 2>&1 & echo $!; : </tmp/ready"))
    text = in_background(loaded, f"-P {pid} -e syscalls -p p:pt_work", "echo >/tmp/go")
    assert text.startswith("0\n") and f"until process {pid} ends" in text
    assert len(hits(loaded, "pt_work")) == 6
    assert not unnamed(loaded) and list(older_tasks(loaded).values()) == [r'a\"b'] * 2


def test_a_running_process_while_a_command_runs(loaded):
    pid = int(loaded.sh(f"{STRANGER} >/dev/null 2>&1 & echo $!"))
    hit = until(f"grep -q 'hits=[1-9]' {PROBES}")
    loaded.put("/tmp/script", f"{hit}; {WORK}")
    loaded.sh(f"tt record -o /tmp/t -P {pid} -p p:pt_work -- sh /tmp/script")
    assert {hit[1] for hit in hits(loaded)} == {pid}


def test_definitions_that_share_a_write_are_told_apart(loaded):
    result = loaded.run("tt record -o /tmp/t -p 'p:atomic_notifier_c* if $pid == 1' -p 'p:pt_wor?' "
                        f"-p 'p:pt_w*' -p p:pt_eight -- {WORK}")
    assert re.findall(r"-p '(\S+).*': left out 1 of", result.stderr) == ["p:atomic_notifier_c*"]
    assert "-p 'p:pt_eight' had no hit" in result.stderr and "pt_wor?" not in result.stderr
    assert "-p 'p:pt_inner a=%zz': column" in refusal(
        loaded, "tt record -o /tmp/t -p p:pt_work -p 'p:pt_inner a=%zz' -p p:pt_eight -- true")


@with_network_and_btf
@slow_on("*")
def test_800_functions_cost_tt_less_than_the_kernel_takes_to_list_its_symbols(kernel):
    """Under icount, /proc/uptime counts instructions."""
    def cost(command):
        clock = "cut -d' ' -f1 /proc/uptime"
        before, after = map(float, guest.sh(f"{clock}; {command} >/tmp/out; {clock}").split())
        return after - before

    definitions = " ".join(f"'p:{glob} $arg*' 'r:{glob} $arg* $retval'"
                           for glob in ("ext4_*", "__ext4_*", "jbd2_*", "vfs_*"))
    with boot(kernel, cpus=1, icount=True, modules=["ext4"]) as guest:
        listing = cost("cat /proc/kallsyms")
        assert cost(f"tt resolve {definitions}") - listing < listing
        assert int(guest.sh("grep -c ^r: /tmp/out")) >= 800
