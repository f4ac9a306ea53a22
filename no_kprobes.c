// SPDX-License-Identifier: GPL-2.0
/* What stands in for the probes in a kernel without kprobes. */
#include <linux/errno.h>

#include "parts.h"
#include "proc.h"

static int refuse(void)
{
	return tt_refuse(-EOPNOTSUPP, "probes need a kernel built with CONFIG_KPROBES");
}

int __weak tt_probes_init(void)
{
	return 0;
}

void __weak tt_probes_exit(void)
{
}

void __weak tt_probe_format(struct tt_line *line, const struct tt_event *event)
{
}

u64 __weak tt_probes_missed(void)
{
	return 0;
}

void __weak tt_probes_emptied(void)
{
}

int __weak tt_timediff(unsigned int passes)
{
	return refuse();
}

int __weak tt_measure_init(void)
{
	return 0;
}

void __weak tt_measure_exit(void)
{
}
