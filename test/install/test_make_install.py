# SPDX-License-Identifier: GPL-2.0
"""make install and uninstall, always under a DESTDIR, and a client built against the result."""

import json
import os
import shlex
import shutil

import pytest

import clients
from lab import KERNELS, LabError, host

pytestmark = pytest.mark.kernels("x86_64-6.12")

OTHER_KERNEL = KERNELS["x86_64-6.1"]
CONF = "etc/timetrace/flight.conf"
TOOLS = {"bin/tt", "bin/ttmerge", "bin/ttreport", "include/timetrace.mk",
         "lib/systemd/system/timetrace@.service", "include/timetrace_user.h",
         "share/pkgconfig/timetrace.pc",
         *(f"share/bash-completion/completions/{name}" for name in ("tt", "ttmerge", "ttreport")),
         "include/timetrace/timetrace.h", "include/timetrace/common/ring.h",
         "include/timetrace/module/ring/writer.h", "include/timetrace/module/arch/writer.h",
         *(f"include/timetrace/module/arch/{arch}/writer.h"
           for arch in ("x86_64", "ppc64", "arm64")),
         "share/man/man1/tt.1", "share/man/man1/ttmerge.1", "share/man/man1/ttreport.1",
         "share/timetrace/timetrace/docs/ttmerge.md", "share/timetrace/timetrace/docs/ttreport.md",
         *(f"share/timetrace/{file.relative_to(host.CHECKOUT / 'scripts')}"
           for file in (host.CHECKOUT / "scripts").rglob("*.py"))}


@pytest.fixture(scope="module")
def checkout(kernel, tmp_path_factory):
    """A copy, with the module that the lab has built, to save building it again."""
    path = clients.copy_checkout(tmp_path_factory.mktemp("source") / "timetrace")
    for name in ("timetrace.ko", "timetrace_return.ko", "Module.symvers"):
        shutil.copy(clients.built_checkout(kernel) / name, path)
    return path


@pytest.fixture
def make(checkout, kernel):
    def make(target, destdir, *settings, built=True):
        return host.run("make", "-s", "-C", checkout, *(["--old-file=modules"] if built else []),
                        target, f"DESTDIR={destdir}", f"KDIR={kernel.tree.headers}", "CFLAGS=-O0",
                        *settings)
    return make


def files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


@pytest.mark.parametrize("prefix", [None, "/opt/my tracer's"])
def test_install_then_uninstall(make, kernel, tmp_path, prefix):
    root = tmp_path / "a \"root\""
    settings = [f"PREFIX={prefix}"] if prefix else []
    prefix = (prefix or "/usr/local")[1:]
    release = clients.release(kernel)
    theirs = {f"{prefix}/bin/other", f"{prefix}/share/timetrace/my.tt",
              f"{prefix}/lib/timetrace/notes/todo", f"lib/modules/{release}/updates/other.ko"}
    for name in theirs:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()

    umask = os.umask(0o077)
    try:
        make("install", root, *settings)
    finally:
        os.umask(umask)
    ours = files(root) - theirs
    assert ours == {
        *(f"{prefix}/{name}" for name in TOOLS), f"lib/modules/{release}/updates/timetrace.ko",
        f"lib/modules/{release}/updates/timetrace_return.ko",
        f"{prefix}/lib/timetrace/{release}/Module.symvers",
        f"{prefix}/lib/timetrace/{release}/writer.h", *[CONF] * (not settings)}
    unit = (root / prefix / "lib/systemd/system/timetrace@.service").read_text()
    assert f'ExecStart="/{prefix}/bin/tt" record ' in unit
    flags = host.run("pkgconf", "--cflags", "timetrace", env={
        "PKG_CONFIG_PATH": str(root / prefix / "share/pkgconfig"),
        "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS": "1"})
    assert shlex.split(flags) == [f"-I/{prefix}/include", "-pthread"]
    for name in ours:
        assert (root / name).stat().st_mode & 0o446 == 0o444, name
        assert (root / name).parent.stat().st_mode & 0o007 == 0o005, name

    make("install", root, *settings)
    assert files(root) == ours | theirs
    # Python leaves compiled files, which must go too.
    host.run(root / prefix / "bin/ttmerge", "--version", env={"PYTHONDONTWRITEBYTECODE": ""})
    assert files(root) > ours | theirs
    for _ in range(2):
        make("uninstall", root, *settings, "KDIR=/nowhere")
        assert files(root) == theirs


def test_install_tools_needs_no_kernel_and_stands_alone(make, tmp_path):
    make("install-tools", tmp_path / "stage", "PREFIX=/usr", "KDIR=/nowhere", built=False)
    assert files(tmp_path / "stage") == {CONF, *(f"usr/{name}" for name in TOOLS)}
    (tmp_path / "stage" / CONF).write_text("mine")
    make("install-tools", tmp_path / "stage", "PREFIX=/usr", "KDIR=/nowhere", built=False)
    assert (tmp_path / "stage" / CONF).read_text() == "mine"

    usr = (tmp_path / "stage/usr").rename(tmp_path / "moved")
    version = clients.version()
    for name in ("tt", "ttmerge", "ttreport"):
        assert host.run(usr / "bin" / name, "--version").split() == [name, version]
        assert f"timetrace {version}" in (usr / f"share/man/man1/{name}.1").read_text()
    assert "Python regular expression" in " ".join(host.run(usr / "bin/ttmerge", "-h").split())
    trace = tmp_path / "trace"
    trace.write_text("cpu_khz: 1000000\n1000 [C00] ask\n3000 [C01] answer\n")
    merged = json.loads(host.run(usr / "bin/ttmerge", "--format", "json", trace))
    assert "answer" in [event["name"] for event in merged["traceEvents"]]
    assert "answer" in host.run(usr / "bin/ttreport", "summary", trace)


@pytest.mark.parametrize("setting, complaint", [
    ("KDIR=/nowhere", "no kernel headers in /nowhere"),
    ("PREFIX=local", "PREFIX must be an absolute path"),
    ("PREFIX=", "PREFIX must be an absolute path")])
def test_a_refused_install_leaves_nothing(make, tmp_path, setting, complaint):
    with pytest.raises(LabError, match=complaint):
        make("install", tmp_path, setting, built=False)
    assert not list(tmp_path.iterdir())


def test_a_root_with_a_kernel_gets_its_index_refreshed(make, kernel, tmp_path):
    host.need("kmod")
    modules = tmp_path / "lib/modules" / clients.release(kernel)
    modules.mkdir(parents=True)
    for name in ("dep", "order", "builtin", "builtin.modinfo"):
        (modules / f"modules.{name}").touch()
    make("install", tmp_path)
    assert set((modules / "modules.dep").read_text().split()) == {
        "updates/timetrace.ko:", "updates/timetrace_return.ko:"}
    make("uninstall", tmp_path)
    assert (modules / "modules.dep").read_text() == ""


@pytest.fixture
def include(make, tmp_path):
    """The option that stands in for make's own look in /usr/local/include."""
    make("install", tmp_path / "root")
    return f"-I{tmp_path}/root/usr/local/include"


@pytest.fixture
def example(tmp_path):
    return clients.copy(clients.EXAMPLE, tmp_path / "example")


def test_the_example_builds_and_runs_against_an_install(guest, include, example, tmp_path):
    host.run("make", "-s", include, "-C", example, f"KDIR={guest.kernel.tree.headers}",
             "CONFIG_DEBUG_INFO_BTF_MODULES=")
    [installed] = tmp_path.glob("root/lib/modules/*/updates/timetrace.ko")
    for module in (installed, example / "tt_example.ko"):
        guest.put(f"/tmp/{module.name}", module.read_bytes())
        guest.sh(f"insmod /tmp/{module.name}")
    trace = guest.sh("sync; cat /proc/timetrace")
    assert "example loaded" in trace and "reached ksys_sync" in trace


def test_a_kernel_without_the_module_is_named(include, example):
    with pytest.raises(LabError) as failure:
        clients.make(OTHER_KERNEL, example, include)
    assert f"not installed for kernel {clients.release(OTHER_KERNEL)}" in str(failure.value)
    assert f"make install KDIR={OTHER_KERNEL.tree.headers}" in str(failure.value)
    (example / "tt_example.o").touch()
    OTHER_KERNEL.tree.make(example, include, "clean")
    assert not (example / "tt_example.o").exists()


def test_a_module_of_another_version_is_refused(kernel, include, example, tmp_path):
    with open(tmp_path / "root/usr/local/include/timetrace/module/ring/writer.h", "a") as header:
        header.write("/* a later version */\n")
    with pytest.raises(LabError, match="is of another version than .*/usr/local/include/timetrace"):
        clients.make(kernel, example, include)


def test_a_checkout_built_for_another_kernel_is_refused(checkout, example):
    with pytest.raises(LabError, match=f"{checkout} is not built for kernel 6\\.1\\."):
        clients.make(OTHER_KERNEL, example, f"-I{checkout}")


@pytest.mark.parametrize("where", ["command line", "Kbuild"])
def test_a_client_keeps_its_own_flags_and_symbols(kernel, checkout, tmp_path, where):
    (tmp_path / "other.symvers").write_text("0x12345678\tother_call\tother\tEXPORT_SYMBOL\t\n")
    extra = f"KBUILD_EXTRA_SYMBOLS+={tmp_path}/other.symvers"
    (tmp_path / "Kbuild").write_text(
        f"include {checkout}/timetrace.mk\nobj-m := both.o\nccflags-y := -DMINE=1\n"
        f"{extra if where == 'Kbuild' else ''}\n")
    (tmp_path / "both.c").write_text("""
        #include <linux/module.h>
        #include <timetrace.h>
        int other_call(void);
        static int start(void) { tt_record("%d", MINE); return other_call(); }
        module_init(start);
        MODULE_LICENSE("GPL");
        """)
    module = clients.make(kernel, tmp_path, *([] if where == "Kbuild" else [extra]))
    assert set(clients.modinfo(module, "depends").split(",")) == {"other", "timetrace"}
