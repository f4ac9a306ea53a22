# SPDX-License-Identifier: GPL-2.0
"""The lab's command line."""

import argparse
import math
import sys
from pathlib import Path

from . import host
from .errors import LabError
from .kernels import KERNELS, find
from .launch import boot, prepare
from .userland import PROGRAMS


def _list(arguments: argparse.Namespace) -> int:
    print("\n".join(KERNELS))
    return 0


def _prepare(arguments: argparse.Namespace) -> int:
    stock = [kernel for kernel in KERNELS.values() if not kernel.compiled]
    for kernel in [find(name) for name in arguments.kernels] or stock:
        prepare(kernel, product_only=arguments.product_only)
    return 0


def _run(arguments: argparse.Namespace) -> int:
    kernel = find(arguments.kernel)
    files: dict[str, Path | bytes] = {}
    script = arguments.command
    if arguments.script:
        files["root/script"] = (sys.stdin.buffer.read() if arguments.script == "-"
                                else Path(arguments.script).read_bytes())
        script = "sh /root/script"
    options = {name: getattr(arguments, name) for name in (
        "cpus", "memory", "icount", "harsh", "parallel", "append", "programs", "modules", "disk",
        "qemu_args")}
    with boot(kernel, files=files, interactive=script is None, **options) as guest:
        if script is None:
            host.progress('the modules are in /lib/modules; "exit" ends the guest')
            script = f"exec sh -i <>/dev/{kernel.machine.console} >&0 2>&0"
        result = guest.run(script, timeout=arguments.timeout)
        sys.stdout.write(result.stdout)
        sys.stderr.write(result.stderr + (guest.console() if arguments.console else ""))
    return result.status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lab", description="Real kernels in QEMU.")
    verbs = parser.add_subparsers(required=True, metavar="VERB")
    verbs.add_parser("list", help="name the kernels").set_defaults(verb=_list)

    verb = verbs.add_parser("prepare", help="install, fetch and build what guests need")
    verb.set_defaults(verb=_prepare)
    verb.add_argument("kernels", nargs="*", metavar="KERNEL", help="default: all of Debian's")
    verb.add_argument("--product-only", action="store_true", help="no test modules or programs")

    verb = verbs.add_parser("run", help="run a script in a guest, or an interactive shell")
    verb.set_defaults(verb=_run)
    verb.add_argument("kernel", metavar="KERNEL", help="a name, or a kernel's build tree")
    what = verb.add_mutually_exclusive_group()
    what.add_argument("script", nargs="?", metavar="SCRIPT",
                      help="a file, or - for stdin; directly after KERNEL")
    what.add_argument("-c", dest="command", help="the script itself")
    verb.add_argument("--cpus", type=int, default=2, help="default: 2")
    verb.add_argument("--memory", type=int, default=1024, metavar="MIB", help="default: 1024")
    verb.add_argument("--icount", action="store_true", help="1 ns is 1 instruction")
    verb.add_argument("--harsh", action=argparse.BooleanOptionalAction,
                      help="return thunks and full preemption (default: on x86_64-6.12, unless "
                           "with --icount)")
    verb.add_argument("--parallel", action="store_true", help="a host thread for each CPU")
    verb.add_argument("--append", default="", metavar="ARGUMENTS", help="for the kernel")
    verb.add_argument("--program", dest="programs", action="append", default=[], choices=PROGRAMS)
    verb.add_argument("--module", dest="modules", action="append", default=[], metavar="NAME",
                      help="load one of the kernel's own modules")
    verb.add_argument("--disk", metavar="IMAGE", help="appears as /dev/vda")
    verb.add_argument("--qemu", dest="qemu_args", type=str.split, default=[], metavar="ARGUMENTS",
                      help="more arguments for QEMU")
    verb.add_argument("--timeout", type=float, default=math.inf, metavar="SECONDS",
                      help="for the script, not the build or the boot; default: none")
    verb.add_argument("--console", action="store_true", help="print the console afterwards")
    return parser


def main() -> int:
    arguments = _parser().parse_args()
    try:
        status: int = arguments.verb(arguments)
        return status
    except (LabError, OSError) as error:
        print(f"lab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
