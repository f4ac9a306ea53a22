/* SPDX-License-Identifier: GPL-2.0 */
/* The sysctl that lets kprobes become branches. */
#ifndef TT_OPTIMIZATION_H
#define TT_OPTIMIZATION_H

#include "util.h"

#define SYSCTL_FILE	"/proc/sys/debug/kprobes-optimization"

#define OPTIMIZER_BUG \
	"a kernel bug that \"kprobes: Fix permanent hang when flushing the kprobe optimizer\" mends"

enum optimization { OPTIMIZATION_ABSENT, OPTIMIZATION_OFF, OPTIMIZATION_ON };

int optimization_read(enum optimization *setting);

#endif
