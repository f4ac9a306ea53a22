// SPDX-License-Identifier: GPL-2.0
/* /proc/timetrace_probes: lines that add and remove probes, and the list of them. */
#include <linux/slab.h>

#include "lib/error.h"
#include "probe/registry.h"
#include "proc/command.h"
#include "proc/proc.h"

/* On a copy, since lines are cut up as they are read. */
static int afford(const char *lines)
{
	char *copy = kvmalloc(strlen(lines) + 1, GFP_KERNEL), *rest = copy, *line;
	struct tt_weight weight = {};

	if (!copy)
		return -ENOMEM;
	memcpy(copy, lines, strlen(lines) + 1);
	while ((line = tt_next_line(&rest)) && tt_registry_weigh(line, NULL, &weight))
		;
	kvfree(copy);
	return tt_registry_afford(NULL, weight.own + weight.shared);
}

static int run_lines(char *lines)
{
	int closed, err = tt_registry_open();
	char *line;

	if (err)
		return err;
	err = afford(lines);
	while (!err && (line = tt_next_line(&lines))) {
		struct tt_verdict verdict = {};

		err = tt_registry_run(line, NULL, &verdict);
		if (!err && verdict.remark[0])
			tt_warn("%s", verdict.remark);
	}
	closed = tt_registry_close();
	return err ?: closed;
}

static void show_probe(const struct tt_probe *probe, void *m)
{
	unsigned long unfinished = tt_probe_unfinished(probe);
	bool gone = probe->source->is_gone(probe);

	if (probe->owner && !probe->owner->listening)
		return;
	/* A probe whose module is gone is a comment, so that the list can be written back. */
	seq_printf(m, "%s%s # mechanism=%s hits=%lu missed=%lu", gone ? "# " : "", probe->text,
		   probe->source->mechanism(probe) ?: "none", tt_probe_hits(probe),
		   tt_probe_missed(probe));
	if (unfinished)
		seq_printf(m, " unfinished=%lu", unfinished);
	seq_putc(m, '\n');
}

static int show_probes(struct seq_file *m)
{
	return tt_registry_for_each(show_probe, m);
}

const struct tt_command_file tt_probes_file = {
	.name	= "timetrace_probes",
	.show	= show_probes,
	.run	= run_lines,
};
