/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_PROBES_GLUE_H
#define _TT_PROBES_GLUE_H

#include <linux/kprobes.h>

/**
 * struct tt_counting_probe - a kprobe that costs next to nothing but its mechanism
 * @kp: the probe, whose pre_handler is tt_count_hit()
 * @hits: how often it ran; CPUs that hit it at the same moment may count as one
 */
struct tt_counting_probe {
	struct kprobe kp;
	unsigned long hits;
};

int tt_count_hit(struct kprobe *kp, struct pt_regs *regs);

#endif /* _TT_PROBES_GLUE_H */
