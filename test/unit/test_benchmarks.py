# SPDX-License-Identifier: GPL-2.0
"""CI runs no benchmark, so nothing else would notice that one has ceased to build."""

import native


def test_the_native_benchmark_builds(tmp_path):
    build = native.Build(tmp_path, native.X86, ["-fno-pie", "-no-pie", "-O1"])
    assert build.program(native.CHECKOUT / "bench/native.c").exists()
