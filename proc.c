// SPDX-License-Identifier: GPL-2.0
/* The module's files in /proc. An open one pins the module, so rmmod cannot cut its use short. */
#include <linux/proc_fs.h>

#include "proc/command.h"
#include "proc/proc.h"

#define TRACE_FILE	"timetrace"

static const struct tt_command_file * const command_files[] = {
	&tt_ctl_file,
	&tt_probes_file,
	&tt_recording_file,
#ifdef CONFIG_KPROBES
	&tt_measure_file,
#endif
};

static void remove_files(size_t count)
{
	while (count)
		remove_proc_entry(command_files[--count]->name, NULL);
	remove_proc_entry(TRACE_FILE, NULL);
}

int tt_proc_init(void)
{
	if (!proc_create(TRACE_FILE, 0400, NULL, &tt_trace_ops))
		return -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(command_files); i++) {
		if (tt_command_file_add(command_files[i])) {
			remove_files(i);
			return -ENOMEM;
		}
	}
	return 0;
}

void tt_proc_exit(void)
{
	remove_files(ARRAY_SIZE(command_files));
}
