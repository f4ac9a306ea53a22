# SPDX-License-Identifier: GPL-2.0
"""A sample of the sweep. "make soak" runs all of it, in test/soak/test_sweep.py."""

import random

from matrix import every_arch, slow_on
from sweep import sweeping

SEED = 1
SAMPLE = 400


@every_arch
@slow_on("arm64-6.12")
def test_a_sample_of_the_sites_without_ftrace(kernel, tmp_path):
    with sweeping(kernel, tmp_path) as sweep:
        assert sweep.accepted(sweep.killers()) == []
        sweep.run(["hex_to_bin", *random.Random(SEED).sample(sorted(sweep.untraceable()), SAMPLE)])
    assert {"p hex_to_bin", "r hex_to_bin"} <= sweep.hit()
    assert len(sweep.hits) >= SAMPLE / 20
