# SPDX-License-Identifier: GPL-2.0
"""tt record --cgroup, --cpus, and -P with several processes."""

import re

import pytest

from lab import boot
from matrix import every_version, not_on_debug, slow_on
from measuring import in_background, load_with_target, refusal
from traces import read_file, until

G = "/sys/fs/cgroup"
# Each call of pt_work has its own number. "work N [CGROUP]" makes one in a new process.
WORK = f"""
    call() {{ echo count $1 $1 >/proc/probe_target; }}
    join() {{ echo 0 >{G}/$1/cgroup.procs; }}
    work() {{ (join "$2"; call $1); }}
"""
PROBE = "-p 'p:pt_work n=$arg1:u32'"


@pytest.fixture
def loaded(guest):
    guest.put("/tmp/work", WORK)
    return load_with_target(guest)


@pytest.fixture(scope="module")
def with_cgroups(kernel):
    with boot(kernel) as guest:
        guest.put("/tmp/work", WORK)
        guest.sh(f"mount -t cgroup2 none {G}; mkdir -p {G}/a.slice/b.service {G}/other")
        guest.insmod("timetrace", events_per_cpu=16384)
        guest.insmod("probe_target")
        yield guest


def with_work(guest, arguments, script):
    """Run a script in a process that is no descendant of tt, and then stop tt."""
    text = in_background(guest, arguments, f". /tmp/work; ({script}); kill $tt")
    assert text.startswith("0\n"), text
    return text


def calls(guest):
    return [int(n) for n in re.findall(r"\] pt_work pid=\d+ n=(\d+)", guest.get("/tmp/t").decode())]


def samplers(guest):
    """The pid and CPU of the samples."""
    return {(int(pid), int(cpu)) for cpu, pid in
            re.findall(r"\[C(\d+)\] sample pid=(\d+)", guest.get("/tmp/t").decode())}


def test_several_processes_until_all_have_ended(loaded):
    loaded.sh("mkfifo /tmp/go1 /tmp/go2 /tmp/go3")
    pids = [int(loaded.sh(f". /tmp/work; (: </tmp/go{n}; call {n}; (call {n}0); :) "
                          ">/dev/null 2>&1 &"
                          " echo $!")) for n in (1, 2, 3)]
    text = in_background(loaded, f"-P {pids[0]},{pids[1]} -P {pids[2]} {PROBE}", f"""
        . /tmp/work
        : >/tmp/go1; {until(f"[ ! -e /proc/{pids[0]}/exe ]")}; call 9
        : >/tmp/go3; {until(f"[ ! -e /proc/{pids[2]}/exe ]")}; sleep 0.2
        : >/tmp/go2""")
    assert text.startswith("0\n") and "until the 3 processes have ended" in text
    assert calls(loaded) == [1, 10, 3, 30, 2, 20]
    assert "no process 99999" in refusal(loaded, f"tt record -P 1,99999 {PROBE}")


def test_cpus_limit_every_probe_and_the_trace_says_so(loaded):
    loaded.put("/tmp/script", """. /tmp/work
        for cpu in 0 1 0 1; do taskset -p $((1 << cpu)) $$; call $cpu; usleep 10000; done""")
    result = loaded.run(f"tt record -o /tmp/t --cpus 1 -e sched,irq {PROBE} -- sh /tmp/script")
    assert result.status == 0 and "only some CPUs were recorded: 1\n" in result.stderr
    trace = read_file(loaded, "/tmp/t")
    assert calls(loaded) == [1, 1]
    assert trace.gaps() == ["# incomplete: only some CPUs were recorded: 1"]
    names = [{event.message.split()[0] for event in trace.events if event.cpu == cpu}
             for cpu in (0, 1)]
    assert "sched_switch" in names[1]
    assert {"sched_migrate_task"} <= names[0] <= {
        "sched_migrate_task", "task_newtask", "task_rename", "sched_process_exit", "timetrace"}

    loaded.sh(f"tt record -o /tmp/t --cpus 0-1 {PROBE} -- sh /tmp/script")
    assert calls(loaded) == [0, 1, 0, 1] and not read_file(loaded, "/tmp/t").gaps()
    assert "--cpus: there is no CPU 2; this machine has 0-1" in refusal(
        loaded, f"tt record --cpus 1-2 {PROBE}")


def test_a_call_belongs_to_the_cpu_of_its_entry(loaded):
    """This call returns on the CPU that it asks for."""
    loaded.sh("taskset 1 tt record -o /tmp/t -F --cpus 0 -p 'r:sched_setaffinity' -- "
              "taskset 2 taskset 1 true")
    assert [event.cpu for event in read_file(loaded, "/tmp/t").events
            if event.message.startswith("sched_setaffinity")] == [1]


@not_on_debug
@every_version
@slow_on("x86_64-6.1", "x86_64-7.3")
class TestCgroups:
    """The debug kernel has none."""

    def test_tasks_join_and_leave(self, with_cgroups):
        guest = with_cgroups
        guest.sh("mkfifo /tmp/go; . /tmp/work; (join a.slice; : </tmp/go; call 1; : >/tmp/go) "
                 f">/dev/null 2>&1 & {until(f'grep -q . {G}/a.slice/cgroup.procs')}")
        text = with_work(guest, f"--cgroup /a.slice {PROBE}", f"""
            : >/tmp/go; : </tmp/go; call 2; work 3 a.slice/b.service; work 4 other
            mkdir {G}/a.slice/new; work 5 a.slice/new; rmdir {G}/a.slice/new
            join a.slice; call 6; (call 7); join; call 8; (call 9)""")
        assert calls(guest) == [1, 3, 5, 6, 7] and "none was lost" in text

    def test_paths(self, with_cgroups):
        guest = with_cgroups
        for path in "a.slice/b.service", f"{G}/a.slice/b.service/", "./b.service":
            guest.sh(f"cd {G}/a.slice; tt record -o /tmp/t --cgroup {path} {PROBE} -- "
                     "sh -c '. /tmp/work; work 1 a.slice; work 2 a.slice/b.service'")
            assert calls(guest) == [2], path
        for path in "nginx", "/nginx", f"{G}/nginx":
            assert f"there is no cgroup {G}/nginx;" in refusal(guest, f"tt record --cgroup {path}")
        assert "Not a directory" in refusal(guest, "tt record --cgroup cgroup.procs")

        only_v1 = f"umount {G}; mount -t tmpfs none {G}; mkdir {G}/systemd; " \
                  f"mount -t cgroup -o none,name=systemd none {G}/systemd"
        for path, words in (f"{G}/systemd", "of version 1"), ("a.slice", "none are mounted"):
            record = f"tt record --cgroup {path}"
            assert words in refusal(guest, f"unshare -m sh -c '{only_v1}; {record}'")
        guest.sh(f"unshare -m sh -c '{only_v1}; mkdir {G}/unified; "
                 f"mount -t cgroup2 none {G}/unified"
                 "; tt record -o /tmp/t --cgroup a.slice -- true'")

    def test_the_limits_narrow_each_other(self, with_cgroups):
        guest = with_cgroups
        guest.put("/tmp/script", """. /tmp/work
            taskset -p 2 $$; work 1 other; work 2 a.slice; taskset -p 1 $$; work 3 a.slice""")
        stranger = guest.sh("taskset 2 sh -c '. /tmp/work; join a.slice; "
                            "while usleep 5000; do call 4; "
                            "done' >/dev/null 2>&1 & echo $!")
        guest.sh(f"tt record -o /tmp/t -F --cgroup a.slice --cpus 1 {PROBE} -- sh /tmp/script; "
                 f"kill {stranger}")
        assert calls(guest) == [2]

    def test_a_thread_and_its_samples(self, with_cgroups):
        guest = with_cgroups
        pid, thread = map(int, guest.sh(f"""
            mkdir -p {G}/vm/vcpu; echo threaded >{G}/vm/vcpu/cgroup.type
            taskset 1 sampled 100000 >/dev/null 2>&1 &
            taskset 2 sampled 100000 thread >/dev/null 2>&1 &
            {until("[ $(ls /proc/$!/task | wc -l) = 2 ]")}; ls /proc/$!/task | sort -n""").split())
        with_work(guest, "--cgroup vm --sample 99", f"echo {pid} >{G}/vm/cgroup.procs; sleep 0.3")
        assert samplers(guest) == {(thread, 1)}
        with_work(guest, "--cgroup vm/vcpu --sample 99",
                  f"echo {thread} >{G}/vm/vcpu/cgroup.threads; sleep 0.3")
        assert samplers(guest) == {(thread, 1)}
        with_work(guest, "--cpus 0 --sample 99", "sleep 0.3; killall sampled")
        assert {cpu for _, cpu in samplers(guest)} == {0}

    def test_a_cgroup_that_is_removed(self, with_cgroups):
        guest = with_cgroups
        guest.sh(f"mkdir {G}/brief {G}/sibling")
        text = in_background(guest, f"--cgroup brief {PROBE}", f""". /tmp/work
            rmdir {G}/sibling; sleep 0.2; work 1 brief; {until(f"rmdir {G}/brief")}""")
        assert text.startswith("0\n") and "the cgroup brief has been removed" in text
        assert calls(guest) == [1]

        guest.sh(f"mkdir {G}/brief")
        result = guest.run(f"tt record -o /tmp/t --cgroup brief -e sched {PROBE} -- "
                           f"sh -c 'rmdir {G}/brief; sleep 0.2; exec echo'")
        assert result.status == 0 and result.stderr.count("has been removed") == 1
        assert 'comm="echo"' in guest.get("/tmp/t").decode()
        assert "removed" in refusal(guest, f"mkdir {G}/brief; cd {G}/brief; rmdir ../brief; "
                                           f"tt record -o /tmp/t --cgroup . {PROBE}")

    def test_from_inside_a_container(self, with_cgroups):
        guest = with_cgroups
        guest.put("/tmp/script", f""". /tmp/work
            mkfifo /tmp/in; (printf older >/proc/self/comm; : >/tmp/in; : </tmp/in; call 1) &
            : </tmp/in
            tt record -o /tmp/t --cgroup / -P $! -e syscalls {PROBE} \\
                -- sh -c ': >/tmp/in; sleep 0.3'
            tt record -o /tmp/all --cgroup / -e syscalls -- sync""")
        guest.sh(". /tmp/work; join other; contained sh -e /tmp/script")
        text = guest.get("/tmp/t").decode()
        [pid] = set(re.findall(r"\] (?:pt_work|sys_enter) pid=(\d+)", text))
        assert int(pid) > 20 and f'# task: pid={pid} comm="older"' in text
        text = guest.get("/tmp/all").decode()
        [pid] = set(re.findall(r"\] sys_enter pid=(\d+)", text))
        assert re.search(rf'task_rename pid={pid} .*"sync"', text)
