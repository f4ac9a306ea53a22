// SPDX-License-Identifier: GPL-2.0
/*
 * The module's files in /proc. An open one pins the module, so rmmod cannot cut
 * its use short. The exception is the marker, which programs keep open for good.
 */
#include <linux/proc_fs.h>

#include "common/request.h"
#include "proc/proc.h"

static const struct proc_file {
	const char *name;
	umode_t mode;
	const struct proc_ops *ops;
	const struct tt_command_file *commands;
} files[] = {
	{ "timetrace",			0400, &tt_trace_ops },
	{ "timetrace_last",		0400, &tt_last_ops },
	{ "timetrace_marker",		0200, &tt_marker_ops },
	{ TT_PRIVATE_FILE,		0600, &tt_private_ops },
	{ "timetrace_ctl",		0600, &tt_command_ops, &tt_ctl_file },
	{ "timetrace_probes",		0600, &tt_command_ops, &tt_probes_file },
};

static void remove_files(size_t count)
{
	while (count--)
		remove_proc_entry(files[count].name, NULL);
}

int tt_proc_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		const struct proc_file *f = &files[i];

		if (!proc_create_data(f->name, f->mode, NULL, f->ops, (void *)f->commands)) {
			remove_files(i);
			return -ENOMEM;
		}
	}
	return 0;
}

void tt_proc_exit(void)
{
	remove_files(ARRAY_SIZE(files));
}
