// SPDX-License-Identifier: GPL-2.0
/* What stands in for the probes in a kernel without kprobes. */
#include <linux/errno.h>

#include "proc/command.h"
#include "cost/measure.h"
#include "probe/registry.h"
#include "cost/timediff.h"

static int refuse(void)
{
	return tt_refuse(-EOPNOTSUPP, "probes need a kernel built with CONFIG_KPROBES");
}

static int show_nothing(struct seq_file *m, void *unused)
{
	return 0;
}

static int refuse_lines(char *lines)
{
	return refuse();
}

static const struct tt_command_file probes_file = {
	.name	= "timetrace_probes",
	.show	= show_nothing,
	.run	= refuse_lines,
};

int tt_probes_init(void)
{
	return tt_command_file_add(&probes_file);
}

void tt_probes_exit(void)
{
	tt_command_file_remove(&probes_file);
}

void tt_probe_format(struct tt_line *line, const struct tt_event *event)
{
}

u64 tt_probes_missed(void)
{
	return 0;
}

void tt_probes_emptied(void)
{
}

int tt_timediff(unsigned int passes)
{
	return refuse();
}

int tt_measure_init(void)
{
	return 0;
}

void tt_measure_exit(void)
{
}
