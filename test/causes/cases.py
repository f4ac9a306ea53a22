# SPDX-License-Identifier: GPL-2.0
"""The planted causes.

The scripts use workload.sh, test/programs/plant.c and the files of test/modules/causes.c.
$D is the delay to plant, in ms.
"""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Machine:
    options: dict       # for boot()
    delay_ms: int
    recording: str = "-e delays"
    nice: int = 0       # the workload's


# With icount, the host's load changes no figure. But QEMU then starves a second CPU, and its
# disks keep the host's time. So those need real time, and delays that dwarf the host's.
COUNTING = Machine(dict(cpus=1, icount=True), 40)
# An emulated CPU is so slow there that 999 samples a second, and tt's work on them, would be
# sizeable causes themselves.
REAL_TIME = dict(delay_ms=600, recording="-e delays --sample 99", nice=-15)
TWO_CPUS = Machine(dict(cpus=2, harsh=False), **REAL_TIME)
THREADIRQS = Machine(dict(cpus=2, harsh=False, append="threadirqs"), **REAL_TIME)

NOBODY = None
REQUEST = "--call request"


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    culprit: str | None         # a role in /tmp/tasks
    workload: str
    hot: str = ""
    explain: str = REQUEST      # {ROLE} is that task's pid
    machine: Machine = COUNTING
    bystanders: str = "crowd"
    before: str = ""            # outside the recording
    after: str = ""
    programs: tuple = ()
    slow_disk: bool = False
    recording: str = ""         # in place of the machine's
    stream: bool = False
    named: str = ""             # the role of another task that the verdict must name
    second: str = ""            # the kind of a smaller cause, whose culprit that task is
    beneath: tuple = ()         # kinds that are true as well, and all that less evidence can show
    spinner: str = ""           # the role of a waiter that less evidence can only show as running
    quick: bool = False         # one of the few that "make test" runs


def served(channel, work):
    return (f'plant -c {channel} "client cpu=0 : begin send receive end" '
            f'"server cpu=$LAST_CPU : receive compute=0.2 {work} send"')


def futex(work):
    return ('plant -t "client cpu=0 : receive begin lock unlock end send" '
            f'"holder cpu=$LAST_CPU : lock send compute=0.2 {work} unlock receive"')


def kernel_lock(lock, first=""):
    return (f'plant "client cpu=0 {first} : !send !write=await_holder:0 '
            f'begin write=take_{lock}:0 end" '
            f'"holder cpu=$LAST_CPU {first} : !receive !write=hold_{lock}:$D"')


def alone(steps, first=""):
    return f'plant "client {first} : begin compute=0.2 {steps} end"'


def hogged(hog):
    return ('plant "client cpu=0 : begin !send compute=5 end" '
            f'"hog cpu=0 {hog} : !receive !spin=$D"')


def beside_cyclictest(steps, first=""):
    return f'cyclic; plant "hog cpu=0 {first} : sleep=2 {steps}"'


def join(group):
    return f"write=$G/{group}/cgroup.procs:0"


REDIS = dict(explain="--syscall recv* --comm redis-cli", programs=("redis-server", "redis-cli"))
LUA = """ask_redis "eval 'for i = 1, $((500000 + D * 3000)) do end' 0" """
CYCLIC = dict(explain="--wakeups --pid {measurer}", programs=("cyclictest",))
SQLITE_QUERY = """
    echo "B|$$|request" >/proc/timetrace_marker
    sqlite3 :memory: 'with recursive c(x) as (select 1 union all select x + 1 from c limit 20000)
                      select sum(x) from c' >/dev/null &
    echo "sqlite $! sqlite3" >>/tmp/tasks
    wait $!
    echo "E|$$" >/proc/timetrace_marker"""
# A throttled disk lets the first request through at once.
FSYNC = dict(workload="sqlite3 /mnt/db 'pragma journal_mode = memory; "
                      + "insert into t values (1); " * 2 + "'",
             before="sqlite3 /mnt/db 'create table if not exists t(x)'", slow_disk=True,
             explain="--syscall f*sync --comm sqlite3", programs=("sqlite3",))
FIO = dict(workload="fio --name=read --filename=/dev/vda --readonly --direct=1 --rw=randread "
                    "--number_ios=3 --thread --output=/dev/null",
           explain="--syscall pread64 --comm fio", programs=("fio",), slow_disk=True)
QUOTA = "cpu.max '5000 60000'"
ZRAM = "mkswap /dev/zram0; swapon /dev/zram0; limit small memory.max 2M"
LIMITED_READS = """
    sh -c "echo 0 >$G/reads/cgroup.procs
           exec dd if=/dev/zram0 of=/dev/null iflag=direct bs=4k count=3" &
    echo "reader $! dd" >>/tmp/tasks
    wait $!"""

CASES = [
    Case("redis-lua", "user_code", "redis", LUA, "evalGenericCommand", before="redis",
         quick=True, **REDIS),
    Case("redis-keys", "user_code", "redis", "ask_redis 'keys *none*'", "keysCommand",
         before="redis; redis-cli debug populate 40000", stream=True, **REDIS),
    Case("redis-two-cpus", "user_code", "redis", LUA, "evalGenericCommand", before="redis",
         machine=TWO_CPUS, **REDIS),
    Case("sqlite-query", "user_code", "sqlite", SQLITE_QUERY, "sqlite3_step",
         programs=("sqlite3",)),
    Case("own-code", "user_code", "client", alone("!spin=$D"), "spin",
         explain="--call request --pid {client}"),
    Case("futex", "user_code", "holder", futex("!spin=$D"), "spin", stream=True),
    Case("futex-two-cpus", "user_code", "holder", futex("!spin=$D"), "spin",
         explain="--syscall futex --pid {client}", machine=TWO_CPUS),
    Case("pipe", "user_code", "server", served("pipe", "!spin=$D"), "spin"),
    Case("unix-socket", "user_code", "server", served("unix", "!spin=$D"), "spin",
         explain="--syscall read --comm client", stream=True),
    # A terminal hands its bytes on through a work item.
    Case("pty", "user_code", "server", served("pty", "!spin=$D"), "spin"),
    Case("tcp-two-cpus", "user_code", "server", served("tcp", "!spin=$D"), "spin",
         machine=TWO_CPUS, stream=True),
    Case("tcp-threadirqs", "user_code", "server", served("tcp", "!spin=$D"), "spin",
         machine=THREADIRQS),

    Case("long-call", "kernel_code", "client", alone("!write=long_call:$D"), "long_call",
         explain="--syscall write --comm client", stream=True),
    Case("mutex", "kernel_code", "holder", kernel_lock("mutex"), "hold_mutex", quick=True),
    Case("rwsem", "kernel_code", "holder", kernel_lock("rwsem"), "hold_rwsem", stream=True),
    Case("mutex-two-cpus", "kernel_code", "holder", kernel_lock("mutex"), "hold_mutex",
         machine=TWO_CPUS),
    # Nothing preempts either task, so the waiter spins for as long as the holder runs.
    Case("mutex-spinning", "kernel_code", "holder", kernel_lock("mutex", "fifo=10"), "hold_mutex",
         machine=TWO_CPUS, stream=True, spinner="client"),
    Case("flush-work", "kernel_code", "worker",
         'plant "client : !receive begin write=flush:0 end" "queuer : !write=queue:$D !send"',
         "slow_work", named="queuer", after='list worker "$(cat worker)"'),

    Case("pipe-unsampled", "running", "server", served("pipe", "!spin=$D"),
         recording="-e sched,irq,block"),

    Case("rt-hog", "preempted", "hog", hogged("fifo=10"), "spin"),
    Case("fair-hog", "preempted", "hog", hogged("nice=-20"), "spin", stream=True),
    Case("rt-hog-cyclictest", "preempted", "hog", beside_cyclictest("!spin=$D", "fifo=90"),
         "spin", quick=True, stream=True, **CYCLIC),
    Case("rt-hog-two-cpus", "preempted", "hog", hogged("fifo=10"), "spin", machine=TWO_CPUS),

    Case("interrupts-off", "cpu_blocked", "hog", beside_cyclictest("!write=interrupts_off:$D"),
         "interrupts_off", quick=True, **CYCLIC),
    Case("preemption-off", "cpu_blocked", "hog", beside_cyclictest("!write=preemption_off:$D"),
         "preemption_off", stream=True, **CYCLIC),
    Case("interrupts-off-two-cpus", "cpu_blocked", "hog",
         beside_cyclictest("!write=interrupts_off:$D"), "interrupts_off", machine=TWO_CPUS,
         stream=True, **CYCLIC),
    Case("interrupts-off-in-sleep", "cpu_blocked", "hog",
         'plant "client fifo=10 : begin !send sleep=2 end" '
         '"hog : !receive !write=interrupts_off:$D"', "interrupts_off"),

    Case("quota", "throttled", "client", alone("!compute=12", join("quota")),
         before=f"limit quota {QUOTA}", quick=True),
    Case("quota-idle", "throttled", "client", alone("!compute=12", join("quota")),
         before=f"limit quota {QUOTA}", bystanders="sleeper", stream=True),
    Case("parents-quota", "throttled", "client",
         alone("!compute=12", join("parent/child")),
         before=f"limit parent {QUOTA}; limit parent cgroup.subtree_control +cpu; "
                "limit parent/child cpu.max max"),
    Case("shared-quota", "throttled", "neighbour",
         f'plant "client {join("shared")} : sleep=5" "neighbour {join("shared")} : !compute=15"',
         explain="--wakeups --comm client", before=f"limit shared {QUOTA}"),
    Case("quota-two-cpus", "throttled", "client", alone("!spin=$D", join("quota")),
         before="limit quota cpu.max '30000 300000'", machine=TWO_CPUS),
    Case("io-quota", "throttled", NOBODY, LIMITED_READS, explain="--syscall read --comm dd",
         before='limit reads io.max "$(cat /sys/block/zram0/dev) riops=10"'),
    Case("rt-throttling", "throttled", "client", alone("compute=5", "fifo=10"),
         before="fair_server 60 45", after="fair_server 1000 50"),

    Case("hard-irq", "interrupt", NOBODY, alone("!write=hard_irq:$D compute=3")),
    # This one has a thread only on PREEMPT_RT.
    Case("soft-irq", "interrupt", "thread", alone("!write=soft_irq:$D compute=3"),
         "slow_tasklet", before="list_thread soft", stream=True),
    Case("threaded-irq", "interrupt", "thread", alone("!write=threaded_irq:$D compute=3"),
         "slow_handler", before="list_thread thread"),
    Case("hard-irq-cyclictest", "interrupt", NOBODY, beside_cyclictest("!write=hard_irq:$D"),
         **CYCLIC),

    Case("idle-exit", "idle_exit", NOBODY, beside_cyclictest("!write=idle_exit:$D"),
         bystanders="sleeper", **CYCLIC),

    Case("sleep", "timer", "client", alone("!sleep=$D"), stream=True),
    Case("holder-sleeps", "timer", "holder", futex("!sleep=$D")),
    Case("server-sleeps-two-cpus", "timer", "server", served("tcp", "!sleep=$D"),
         machine=TWO_CPUS),

    Case("fsync", "disk", NOBODY, machine=TWO_CPUS, stream=True, **FSYNC),
    Case("fsync-threadirqs", "disk", NOBODY, machine=THREADIRQS, **FSYNC),
    Case("fio", "disk", NOBODY, machine=TWO_CPUS, **FIO),
    Case("fio-threadirqs", "disk", NOBODY, machine=THREADIRQS, stream=True, **FIO),

    Case("far-host", "network", NOBODY,
         'plant -c 192.0.2.2 "client : begin send=1 receive !send=$D !receive end"'),
    Case("far-host-threadirqs", "network", NOBODY,
         'plant -c 192.0.2.2 "client : begin send=1 receive !send=$D !receive end"',
         machine=THREADIRQS, stream=True),

    Case("reclaim", "memory", "client", alone("!fill=6", join("small")), before=ZRAM,
         after="swapoff /dev/zram0", beneath=("kernel_code", "running")),
    Case("compaction", "memory", "client",
         alone("!write=/proc/sys/vm/compact_memory:1 " * 60),
         beneath=("kernel_code", "running"), stream=True),
    Case("major-fault", "memory", "client", alone("!touch=/dev/vda"), machine=TWO_CPUS,
         slow_disk=True, beneath=("disk",)),

    # A driver's own interrupt ends the wait, and nothing tells what its device was doing.
    Case("gadget", "unknown", NOBODY, alone("!write=ask_gadget:$D")),
    Case("gadget-threadirqs", "unknown", NOBODY, alone("!write=ask_gadget:$D"),
         machine=THREADIRQS),

    # The hog sleeps through the first message, which is for the server.
    Case("server-and-hog", "user_code", "server",
         'plant "client : begin !send !receive !send compute=0.2 end" '
         '"server : !receive !spin=$D !send" '
         '"hog fifo=10 : !sleep=20 !receive !spin=$((D * 2 / 3))"', "spin",
         second="preempted", named="hog"),
]
