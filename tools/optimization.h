/* SPDX-License-Identifier: GPL-2.0 */
/* The sysctl that lets kprobes become branches. */
#ifndef TT_OPTIMIZATION_H
#define TT_OPTIMIZATION_H

#include "recording.h"

#define SYSCTL_FILE	"/proc/sys/debug/kprobes-optimization"

enum optimization { OPTIMIZATION_ABSENT, OPTIMIZATION_OFF, OPTIMIZATION_ON };

int optimization_read(enum optimization *setting);

/* Change it from off to on, until @recording is closed. */
int optimization_borrow(struct recording *recording);

#endif
