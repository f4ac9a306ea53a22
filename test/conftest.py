# SPDX-License-Identifier: GPL-2.0
"""The guest and kernel fixtures, and the choice of each test's kernels. See CONTRIBUTING.md."""

import os
from fnmatch import fnmatchcase

import pytest

from lab import KERNELS, LabError
from lab.build import host_tt
from lab.kernels import find
from lab.shared import SharedGuest
from matrix import DEBUG, STOCK

SELECTED = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--kernel", action="append", default=[], metavar="NAME",
                     help="run guest tests on this kernel: a name, a glob or a kernel's build "
                          "tree; may be repeated (default: all of Debian's)")
    parser.addoption("--full-matrix", action="store_true",
                     help="treat every guest test as if it had the mark every_kernel")
    parser.addoption("--slow", action="store_true",
                     help="outside test/soak, run only what the mark slow_on leaves out otherwise")


def pytest_configure(config):
    selected = []
    try:
        for name in config.getoption("kernel"):
            selected += [k for k in KERNELS.values() if fnmatchcase(k.name, name)] or [find(name)]
    except LabError as error:
        raise pytest.UsageError(error)
    config.stash[SELECTED] = selected or [k for k in KERNELS.values() if not k.compiled]


def wants(patterns, kernel):
    if kernel.special:
        return kernel.name in patterns
    return any(fnmatchcase(kernel.name, pattern) for pattern in patterns)


def slow_patterns_of(test):
    return [pattern for mark in test.iter_markers("slow_on") for pattern in mark.args]


def patterns_of(test):
    """The patterns of the names of the kernels on which a test runs."""
    only = test.get_closest_marker("kernels")
    more = [pattern for mark in test.iter_markers("also_on") for pattern in mark.args]
    usual = [STOCK] if test.get_closest_marker("not_on_debug") else [STOCK, DEBUG]
    patterns = [*(only.args if only else usual), *more]
    for pattern in patterns + slow_patterns_of(test):
        if not any(wants([pattern], kernel) for kernel in KERNELS.values()):
            pytest.fail(f"{test.nodeid}: no kernel matches {pattern}", pytrace=False)
    if only:
        return patterns
    # A user's own kernel may differ from the usual ones in anything.
    own = [] if test.get_closest_marker("not_on_own") else ["*-own"]
    return [*patterns, "*"] if test.config.getoption("full_matrix") else patterns + own


def pytest_generate_tests(metafunc):
    if "kernel" not in metafunc.fixturenames:
        return
    patterns = patterns_of(metafunc.definition)
    # With no parameter pytest would report a skip, so None stands in until collection ends.
    kernels = [k for k in dict.fromkeys(metafunc.config.stash[SELECTED]) if wants(patterns, k)]
    metafunc.parametrize("kernel", kernels or [None], indirect=True, scope="session",
                         ids=lambda kernel: kernel and kernel.name)


def kernel_of(item):
    return item.callspec.params["kernel"] if "kernel" in item.fixturenames else None


def is_chosen(item):
    kernel = kernel_of(item)
    if "kernel" in item.fixturenames and not kernel:
        return False
    slow = "*" in slow_patterns_of(item)
    if kernel:
        slow |= (wants(slow_patterns_of(item), kernel)
                 or kernel.slow and kernel.name not in patterns_of(item))
    return slow == item.config.getoption("slow") or item.path.parent.name == "soak"


@pytest.hookimpl(hookwrapper=True)
def pytest_collection_modifyitems(items):
    """Keep together, in order and on one worker, the tests that can share a guest."""
    items[:] = filter(is_chosen, list(items))
    places = {}
    for index, item in enumerate(items):
        name = kernel_of(item).name if kernel_of(item) else ""
        shares = "guest" in item.fixturenames
        if name:
            item.add_marker("in_guest")
        # A module's own fixtures may be costly too, so its other tests stay together as well.
        item.add_marker(pytest.mark.xdist_group(name if shares else f"{item.path.stem}-{name}"))
        places[id(item)] = (bool(name), not shares, name, index)
    yield
    items.sort(key=lambda item: places[id(item)])


@pytest.fixture(scope="session")
def kernel(request):
    return request.param


@pytest.fixture(scope="session")
def shared_guest():
    shared = SharedGuest()
    yield shared
    shared.close()


@pytest.fixture
def guest(kernel, shared_guest, request):
    guest = shared_guest.acquire(kernel)
    request.node.console = lambda start=len(guest.console()): guest.console()[start:]
    yield guest
    shared_guest.release()


@pytest.fixture
def tt_on_the_path(monkeypatch):
    """The scripts need it to read a stream."""
    monkeypatch.setenv("PATH", f"{host_tt().parent}:{os.environ['PATH']}")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    # By the end of a teardown the guest, and its console, may be gone.
    if report.failed and report.when == "call" and hasattr(item, "console"):
        report.sections.append(("guest console", item.console()[-20000:]))
