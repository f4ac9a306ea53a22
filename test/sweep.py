# SPDX-License-Identifier: GPL-2.0
"""The sweep: probes on thousands of sites, a batch at a time, in a kernel that is kept busy.

The lab fails a test whose kernel warns, oopses or hangs, so a sweep that returns has been survived.
"""

import fnmatch
import re
from collections import defaultdict
from contextlib import contextmanager

from crashes import new_disk
from guest.probing import Probing
from lab import KernelError, boot, host
from traces import PROBES, SYSCTL

TRACING = "/sys/kernel/tracing"
_PADDING = "__pfx_"
_AT_ONCE = 200          # sites in one command to the guest
_LOAD_TIMEOUT = 900     # host seconds; hundreds of traps slow an emulated kernel many times over

# Each patch of the kernel's text waits for the other CPUs, and QEMU lets a busy one finish its time
# slice first. So most of the patching is done while the second CPU is offline.
_OFFLINE, _ONLINE = (f"echo {state} >/sys/devices/system/cpu/cpu1/online" for state in (0, 1))

# Probes begin as traps, as does the trampoline of ppc64's returns. The load makes them branches.
_ONLY_TRAPS = f"{_OFFLINE}; [ ! -e {SYSCTL} ] || echo 0 >{SYSCTL}"

# A probe on these can hang or crash the kernel: a trap itself runs them, or the kernel patches
# them, or they end a module's text.
_KILLERS = {
    "x86_64": ["memcpy", "preempt_schedule_notrace", "__SCT__*sched*", "*return_thunk",
               "cleanup_module", "timetrace_exit"],
    "ppc64le": ["memcpy", "interrupt_exit_kernel_prepare", "arch_local_irq_restore"],
    "arm64": ["memcpy", "rcu_is_watching", "kprobe_busy_*"],
}

# Forks, disk I/O and interrupts, until /tmp/busy goes. Each loop completes at least one round.
# Writing a CPU mask calls hex_to_bin().
_LOAD = """
    touch /tmp/busy
    repeat() {
        (set -e; eval "$1"; while [ -e /tmp/busy ]; do eval "$1"; done) >/dev/null &
        loops="$loops $!"
    }
    repeat '/bin/true; (:)'
    repeat 'mkdir /mnt/dir; dd if=/dev/urandom of=/mnt/dir/file bs=16k count=4 conv=fsync 2>&1
            echo 1 >/proc/sys/vm/drop_caches; ls -l /mnt/dir; cat /mnt/dir/file; rm -r /mnt/dir'
    repeat 'echo interrupt >/proc/probe_target; echo chain >/proc/probe_target; usleep 1000
            f=/proc/irq/default_smp_affinity; read -r mask <$f; echo $mask >$f'
    renice -n -10 -p $$     # or the work that follows would take four times as long
"""
_END_OF_LOAD = "rm /tmp/busy; for loop in $loops; do wait $loop; done"


def _switches(kernel):
    """Commands that make the kernel patch its own text, or run code that it seldom runs."""
    has = kernel.tree.has
    modes = ["none", "full"] if has("PREEMPT_DYNAMIC") else []
    return [
        f"echo sched_switch >{TRACING}/set_event",
        _OFFLINE,
        f"echo sched_wakeup irq:* hrtimer_start >>{TRACING}/set_event",
        *(f"echo {mode} >/sys/kernel/debug/sched/preempt" for mode in modes),
        _ONLINE,
        "cat /proc/timetrace >/dev/null",
        _OFFLINE,
        *([f"echo 1 >{SYSCTL}"] if has("OPTPROBES") else []),
        "insmod /lib/modules/tt_client.ko; rmmod tt_client",
        f"head -n 50 {TRACING}/trace >/dev/null; echo >{TRACING}/set_event",
        _ONLINE]


class Sweep:
    """A guest that is ready to be swept, and what has become of its probes so far."""

    def __init__(self, guest):
        self.guest = guest
        self.probing = Probing(guest, events_per_cpu=64)
        self.offered = 0
        self.hits = {}      # of each probe that has been placed, by "KIND SITE"
        self.diverted = set()   # the sites whose calls have all gone through the trampoline

        self._addresses = defaultdict(list)
        symbols = guest.sh("cat /proc/kallsyms")
        for address, name in re.findall(r"^(\w+) [tTwW] (\S+)", symbols, re.M):
            self._addresses[name].append(f"0x{address}")
        self._traceable = defaultdict(int)
        for line in guest.sh(f"cat {TRACING}/available_filter_functions").splitlines():
            self._traceable[line.split()[0]] += 1

        tracer = "function_graph" if guest.kernel.tree.has("FUNCTION_GRAPH_TRACER") else "function"
        guest.sh(f"""set -e; mount /dev/vda /mnt; echo 1 >/sys/kernel/rcu_expedited
                     echo 4 >/proc/sys/vm/drop_caches; cd {TRACING}    # 4: log no more drops
                     echo vfs_write kernel_clone hrtimer_interrupt >set_ftrace_filter
                     echo {tracer} >current_tracer""")

    def _sites(self, names):
        """A name that several functions share is refused, so those go by address."""
        return [site for name in names for site in (
            [name] if len(self._addresses[name]) == 1 else self._addresses[name])]

    def named(self, *globs):
        """The sites of the text symbols that match any of the globs."""
        return self._sites(name for glob in globs for name in fnmatch.filter(self._addresses, glob))

    def killers(self):
        """The sites that the module must refuse."""
        found = {glob: self.named(glob) for glob in _KILLERS[self.guest.kernel.arch]}
        assert all(found.values()), found
        return [site for sites in found.values() for site in sites]

    def untraceable(self):
        """The sites of the text symbols without an ftrace site, in the kernel and its modules.

        On x86 every function has 16 bytes of padding before it, with a symbol of their own. These
        are all alike and outnumber the rest four times, so one in a hundred stands for them.
        """
        names = [name for name, addresses in self._addresses.items()
                 if self._traceable[name] < len(addresses)]
        # Names outside the kernel's main text go first. For each of those the module compares
        # thousands of strings, which takes very long once strcmp() has a probe.
        (start,), (end,) = self._addresses["_stext"], self._addresses["_sinittext"]
        names.sort(key=lambda name: start <= self._addresses[name][0] < end)
        padding = [name for name in names if name.startswith(_PADDING)]
        return self._sites([name for name in names if not name.startswith(_PADDING)]
                           + padding[::100])

    def traceable(self):
        """The sites of the functions that have an ftrace site."""
        return self._sites(name for name in self._addresses if self._traceable[name])

    def accepted(self, sites, kinds="pr"):
        """Offer probes of each kind on the sites, and return the definitions that were accepted."""
        # Each refusal is logged, and the console is slow. A warning still shows in the taint flags.
        self.guest.sh("dmesg -n 1")
        lines = self.probing.offer(f"{kind}:sweep/site {site}" for site in sites for kind in kinds)
        self.guest.sh("dmesg -n 7")
        return lines

    def run(self, sites, batch=1500, kinds="pr"):
        """Probe the sites, and run the load whenever a batch of about so many probes is in place.

        A site gets probes of the other kinds only if it has accepted one of the first kind.
        """
        sites = list(dict.fromkeys(sites))
        while sites:
            placed, some = [], []
            try:
                self.guest.sh(f"set -e; {_ONLY_TRAPS}")
                while sites and len(placed) < batch:
                    some, sites = sites[:_AT_ONCE], sites[_AT_ONCE:]
                    self.offered += len(some)
                    first = self.accepted(some, kinds[0])
                    placed += first + self.accepted([line.split()[1] for line in first], kinds[1:])
                self._load()
            except KernelError as error:
                error.add_note(f"In place were: {placed}\nOffered last were: {some}")
                raise

    def tracepoints(self):
        return self.guest.sh(f"cut -d : -f 2 {TRACING}/available_events | sort -u").split()

    def run_at_once(self, kind, sites, in_registers=False):
        """Have one recording probe all the sites that it can, and run the load.

        One probe in 64 reads memory, so that its handler can fault and reach other probes.
        """
        lines = [f"{kind}:sweep/site {site}{'' if n % 64 else ' +0($arg1) $comm'}\n"
                 for n, site in enumerate(sites)]
        self.offered += len(lines)
        self.guest.put("/tmp/sweep", "".join(lines).encode())
        self._place_and_load(f"exec 3<>/proc/timetrace_private; ask {'vouch' * in_registers} "
                             "'try /tmp/sweep' start_all", kind)

    def run_tt(self, options):
        """Run the load during a tt record of returns, which lasts while descriptor 3 is open."""
        self._place_and_load(f"mkfifo /tmp/hold; tt record -b 64 -o /tmp/t {options} -- "
                             "cat /tmp/hold >/tmp/said 2>&1 & exec 3>/tmp/hold", "r")
        return self.guest.sh("cat /tmp/said")

    def _place_and_load(self, place, kind):
        if kind == "r" and self.guest.kernel.arch == "ppc64le":     # they must precede the tracer
            place = (f"echo nop >{TRACING}/current_tracer; {place}; "
                     f"echo function_graph >{TRACING}/current_tracer")
        # lockdep objects to the kernel's return hook on a CPU that is not yet online.
        hotplug = kind != "r" or not self.guest.kernel.tree.has("PROVE_RCU")
        self._load(f"{_ONLY_TRAPS}; {place}", hotplug)

    def _load(self, first=":", hotplug=True):
        # This probe's handler takes a page fault, and unwinds the stack.
        fault = f"echo 'p:sweep/fault pt_inner @0 do stack' >{PROBES}"
        script = "\n".join([
            "set -ef", first, fault, _ONLINE, _LOAD, *_switches(self.guest.kernel), _END_OF_LOAD,
            f"cat {PROBES}", _OFFLINE, f"echo -:sweep/ >{PROBES}", "exec 3>&-", "wait"])
        listing = self.guest.sh(script if hotplug else script.replace(_OFFLINE, ":"),
                                timeout=_LOAD_TIMEOUT)
        rows = re.findall(r"^(\w):(?:sweep/site|tt_\S+) (\S+) .*mechanism=(\w+) hits=(\d+)",
                          listing, re.M)
        self.hits |= {f"{kind} {site}": int(hits) for kind, site, _, hits in rows}
        self.diverted |= {site for _, site, mechanism, _ in rows if mechanism == "trampoline"}
        host.progress(f"{self.guest.kernel.name}: {self.offered} sites offered, "
                      f"{len(self.hits)} probes placed, {len(self.hit())} of them hit, "
                      f"{sum(self.hits.values())} hits in all")

    def hit(self):
        """The probes that were reached, as "KIND SITE"."""
        return {probe for probe, hits in self.hits.items() if hits}


@contextmanager
def sweeping(kernel, directory):
    """A Sweep in a guest of its own, whose disk is a file in the directory."""
    with boot(kernel, disk=new_disk(directory)) as guest:
        yield Sweep(guest)
