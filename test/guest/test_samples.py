# SPDX-License-Identifier: GPL-2.0
"""tt record --sample, on programs whose call chains are known.  test/soak has more."""

import pytest

from samples import (ONLY_DEBUG_FRAME, Programs, by_comm, check_chains, check_unnamed, printed,
                     samples_of)
from traces import CTL, read_file

pytestmark = [pytest.mark.kernels("x86_64-6.12", "ppc64le-6.12", "arm64-6.12"),
              pytest.mark.slow_on("arm64-6.12")]


def test_chains_in_a_stream(loaded, tmp_path):
    programs = Programs(loaded, tmp_path)
    programs.build("eh_frame")
    programs.build("debug_frame", *ONLY_DEBUG_FRAME)
    programs.strip("eh_frame", "stripped")
    programs.strip("debug_frame", "linked")
    programs.put("linked.debug")
    loaded.sh("cd /tmp; ln -s eh_frame reader; mkdir -p jail/tmp; cp -r lib jail/tmp; "
              "cp eh_frame jail/jailed")
    loaded.sh("cd /tmp; tt record --stream --sample 499 -o t -- sh -c './eh_frame 5; "
              "./debug_frame 5; ./stripped 5; ./linked 5; ./reader 3 kernel; "
              "unshare -m -p -f chroot jail /jailed 15'")
    found = by_comm(printed(loaded, "/tmp/t"))
    for name in "eh_frame", "debug_frame", "linked", "jailed":
        check_chains(found[name])
    check_unnamed(found["stripped"], "stripped", programs.range_of("eh_frame", "heavy"))
    reading = [record for record in found["reader"] if "read_zero" in record.frames()]
    assert reading
    for record in reading:
        frames, kernel = record.frames(), record.number("kernel")
        assert "vfs_read" in frames[:kernel]
        # A newer libc makes the call in functions that have no names.
        named = [frame for frame in frames[kernel:] if not frame.startswith("libc.so.6+")]
        assert named[:3] == ["read", "read_zeros", "main"]
        assert record.number("period") == 10**9 // 499


def test_each_freeze_saves_its_own_samples(loaded):
    step = f"sampled 15; echo freeze >{CTL}; sampled 1; until [ -e t.$0 ]; do usleep 20000; done"
    loaded.sh(f"cd /tmp; tt record -F --sample 499 --repeat 2 -o t -- "
              f"""sh -c 'for n in 1 2; do sh -c "$0" $n; done' '{step}'""")
    for number in 1, 2:
        trace = read_file(loaded, f"/tmp/t.{number}")
        assert trace.messages[-1] == "timetrace frozen" and not trace.gaps()
        assert samples_of(trace)[0].ticks >= trace.clocks[0]["ticks"]
        check_chains(by_comm(trace)["sampled"])
