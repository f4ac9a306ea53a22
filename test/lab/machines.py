# SPDX-License-Identifier: GPL-2.0
"""The architectures, as data."""

from dataclasses import dataclass

from . import host


@dataclass(frozen=True)
class Machine:
    debian: str         # Debian's name for the architecture
    kbuild: str         # the kernel's ARCH
    triple: str         # the toolchain's prefix
    image: str          # the bootable file in a kernel's build tree
    config: str         # the option that names this architecture in a .config
    qemu_package: str
    qemu: str           # the emulator, and its options for this machine
    cpu: str            # QEMU's model
    console: str
    append: str = ""
    big_endian: bool = False
    released: bool = True       # Debian has binary packages for it

    @property
    def native(self) -> bool:
        return self.debian == host.debian_arch()

    @property
    def kbuild_arguments(self) -> list[str]:
        return [f"ARCH={self.kbuild}", f"CROSS_COMPILE={'' if self.native else self.triple + '-'}"]

    def tool_package(self, tool: str) -> str:
        return f"{tool}-{self.triple.replace('_', '-')}"

    def need_compiler(self, *others: str) -> None:
        """Install the toolchain, and the other packages with it: each run of apt takes seconds."""
        cross = [] if self.native else [self.tool_package("gcc"), f"libc6-dev-{self.debian}-cross"]
        host.need("make", "gcc", "libc6-dev", *cross, *others)


# x-vof replaces the slow firmware. Emulation has none of the Spectre capabilities.
_PSERIES = ("qemu-system-ppc64 -M pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,"
            "cap-ibs=broken,cap-ccf-assist=off")

MACHINES = {
    "x86_64": Machine(
        debian="amd64", kbuild="x86", triple="x86_64-linux-gnu",
        image="arch/x86/boot/bzImage", config="X86_64",
        qemu_package="qemu-system-x86",
        qemu="qemu-system-x86_64 -M q35",
        cpu="qemu64,+rdtscp", console="ttyS0",
        # On a busy host the kernel's checks of its timers fail, though the timers are sound.
        append="tsc=reliable no_timer_check"),
    "ppc64le": Machine(
        debian="ppc64el", kbuild="powerpc", triple="powerpc64le-linux-gnu",
        image="vmlinux", config="PPC64",
        qemu_package="qemu-system-ppc", qemu=_PSERIES,
        cpu="power9", console="hvc0"),
    "ppc64": Machine(
        debian="ppc64", kbuild="powerpc", triple="powerpc64-linux-gnu",
        image="vmlinux", config="PPC64",
        qemu_package="qemu-system-ppc", qemu=_PSERIES,
        cpu="power9", console="hvc0", big_endian=True, released=False),
    "arm64": Machine(
        debian="arm64", kbuild="arm64", triple="aarch64-linux-gnu",
        image="arch/arm64/boot/Image", config="ARM64",
        qemu_package="qemu-system-arm",
        qemu="qemu-system-aarch64 -M virt,gic-version=3",
        cpu="cortex-a72", console="ttyAMA0"),
}
