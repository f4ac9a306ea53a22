# SPDX-License-Identifier: GPL-2.0
"""tt sites, and the checks that every probe's site goes through."""

import re

import pytest

from matrix import every_arch, every_kernel_with_traps, slow_on
from measuring import OPTIMISING, leftovers, refusal, settle, sites
from traces import PROBES, SYSCTL, status


FORK_SITES = {}


def fork_sites(guest):
    """Once for each kernel, since it takes a few seconds."""
    if guest.kernel.name not in FORK_SITES:
        FORK_SITES[guest.kernel.name] = sites(guest, "kernel_clone")
    return FORK_SITES[guest.kernel.name]


def real_mechanism(guest, place):
    result = guest.run(f"echo 'p:try {place} if $pid == 1' >{PROBES} && cat {PROBES} && "
                       f"echo -:try >{PROBES}")
    settle(guest)
    return re.search(r"mechanism=(\w+)", result.stdout)[1] if result.stdout else "none"


@every_kernel_with_traps
@slow_on("*-6.1", "x86_64-6.12", "x86_64-7.3")
def test_a_real_probe_gets_what_sites_foretold(loaded):
    listed = fork_sites(loaded)
    assert len(listed) > 100
    assert all(bool(site.why) == (site.mechanism != "branch") for site in listed[2:]
               if not re.search("returns here|tail call", site.why))
    assert not [site for site in listed if "slots" in site.why]
    # One site for each reason, and the last branch, by which time ppc64 has reused its slots.
    for site in {site.why: site for site in listed}.values():
        assert real_mechanism(loaded, f"kernel_clone+{site.offset}") == site.mechanism, site

    reasons = " ".join(site.why for site in listed)
    expected = {"x86_64": ["ftrace site", "displace a call", "conditional branch"],
                "ppc64le": ["ftrace site", "load or store", "conditional branch", "writes r1"],
                "arm64": ["arm64 has no optimised probes"]}[loaded.kernel.arch]
    assert [reason for reason in expected if reason not in reasons] == []


@pytest.mark.kernels(*OPTIMISING)
def test_sites_sees_branches_with_the_sysctl_off_and_leaves_it_so(loaded):
    loaded.sh(f"echo 0 >{SYSCTL}")
    before = leftovers(loaded)
    result = loaded.run("tt sites hex_to_bin")
    assert re.search(r"^\+0x0 +branch", result.stdout, re.M) and "is 0" in result.stderr
    assert (loaded.sh(f"cat {SYSCTL}"), leftovers(loaded)) == ("0\n", before)


@pytest.mark.kernels("ppc64le-6.12")
def test_what_local_calls_skip_is_said_on_ppc64(loaded):
    assert [site.offset for site in fork_sites(loaded) if "local calls skip" in site.why] == [4]
    text = loaded.run("tt record -o /tmp/t -p p:kernel_clone+4 -- true").stderr
    assert re.search(r"warning: .*at \+8, and so skip", text)


@pytest.mark.kernels("ppc64le-6.*")
def test_module_text_is_a_trap_on_ppc64(loaded):
    loaded.insmod("probe_target")
    listed = sites(loaded, "probe_target:pt_eight")
    assert "branch" not in {site.mechanism for site in listed}
    assert "module text" in listed[-1].why


@pytest.mark.kernels("ppc64le-6.12")    # whose pages, of 4 KiB, hold only eight detours
def test_detour_slots_used_up(loaded):
    branches = [site.offset for site in fork_sites(loaded) if site.mechanism == "branch"]
    loaded.insmod("empty_probe", symbol="kernel_clone", offsets=",".join(map(str, branches[:8])))
    assert "detour slots used up" in sites(loaded, "hex_to_bin")[0].why


@pytest.mark.kernels("x86_64-6.12")
def test_a_neighbouring_probe_on_x86(loaded):
    listed = fork_sites(loaded)
    site, neighbour = next((a, b) for a, b in zip(listed, listed[1:])
                           if a.mechanism == b.mechanism == "branch" and b.offset - a.offset < 5)
    loaded.insmod("empty_probe", symbol="kernel_clone", offsets=neighbour.offset)
    now = sites(loaded, "kernel_clone")[listed.index(site)]
    assert now.mechanism == "trap" and "another probe is within" in now.why


@pytest.mark.kernels("ppc64le-6.*")
def test_a_probe_that_writes_r1_is_a_trap_and_can_be_hit(loaded):
    offsets = [site.offset for site in fork_sites(loaded) if "writes r1" in site.why]
    loaded.sh("".join(f"echo p:r1 kernel_clone+{offset} >{PROBES}; " for offset in offsets))
    listing = loaded.sh(f"(:); cat {PROBES}")
    assert set(re.findall(r"mechanism=(\w+)", listing)) == {"trap"}
    assert re.search(r"hits=[1-9]", listing)


@pytest.mark.kernels("ppc64le-*")
def test_a_return_probe_past_the_entry_is_refused_on_ppc64(loaded):
    refusal(loaded, f"echo r:late kernel_clone+16 >{PROBES}")
    assert "needs the entry" in status(loaded)["last_error"]


@pytest.mark.parametrize("verb", ["sites", "overhead"])
def test_bad_sites_are_explained(loaded, verb):
    for site, reason in [("no_such_function", "no such symbol"),
                         ("no_such_module:f", "no such symbol"),
                         ("m_show", "several functions have that name"),
                         ("tt_freeze", "cannot probe itself"),
                         ("notify_die", "allows no probe")]:
        assert reason in refusal(loaded, f"tt {verb} {site}")


@every_arch
def test_an_offset_past_the_function_is_refused(loaded):
    refusal(loaded, f"echo p:far hex_to_bin+4096 >{PROBES}")
    assert "past the end" in status(loaded)["last_error"]
    assert "past the end" in refusal(loaded, "tt overhead hex_to_bin+4096")


@every_arch
def test_a_site_as_perf_writes_it(loaded):
    text, function = (int(loaded.sh(f"grep -m 1 ' {name}$' /proc/kallsyms").split()[0], 16)
                      for name in ("_stext", "hex_to_bin"))
    assert "hex_to_bin has" in loaded.run(f"tt sites _stext+{function - text + 8}").stderr


@pytest.mark.kernels("x86_64-6.12")
def test_a_number_chooses_the_function_to_survey(loaded):
    first, second = (sites(loaded, f"'m_next${n}'") for n in (1, 2))
    assert first[0].mechanism == second[0].mechanism == "ftrace" and first != second


@every_arch
def test_returns_are_marked(loaded):
    listed = sites(loaded, "hex_to_bin")
    assert 1 <= sum("the function returns here" in site.why for site in listed) <= 2


@pytest.mark.kernels("x86_64-6.12")
def test_tail_calls_are_marked(loaded):
    assert any("may be a tail call" in site.why for site in sites(loaded, "vfs_fsync_range"))
