// SPDX-License-Identifier: GPL-2.0
/* The kprobe handlers: what runs at a hit. */
#include "probes_glue.h"

int notrace tt_count_hit(struct kprobe *kp, struct pt_regs *regs)
{
	container_of(kp, struct tt_counting_probe, kp)->hits++;
	return 0;
}
NOKPROBE_SYMBOL(tt_count_hit);
