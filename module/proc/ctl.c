// SPDX-License-Identifier: GPL-2.0
/* /proc/timetrace_ctl: the status, and the commands. */
#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "arch/machine.h"
#include "common/version.h"
#include "cost/experiments.h"
#include "crash/crash.h"
#include "lib/error.h"
#include "output/dump.h"
#include "probe/registry.h"
#include "proc/command.h"
#include "proc/proc.h"
#include "read/share.h"
#include "ring/freeze.h"
#include "ring/quiesce.h"
#include "ring/schema.h"

static void show_recording(struct seq_file *m, struct tt_trace *trace)
{
	struct tt_totals totals;

	if (trace == tt_main_trace || !tt_trace_get(trace))
		return;
	tt_read_totals(trace, &totals);
	seq_printf(m, "recording: %s state=%s events_per_cpu=%u offered=%llu dropped=%llu missed=%llu\n",
		   trace->name, READ_ONCE(trace->state) == TT_TRACE_KEPT ? "unsaved" :
		   tt_freeze_state(trace->rings) ? "frozen" : "recording",
		   trace->rings->slots, totals.offered, totals.dropped, totals.missed);
	tt_trace_put(trace);
}

static int show_status(struct seq_file *m)
{
	u64 frozen = tt_freeze_state(tt_main_rings);
	struct tt_totals totals;

	tt_read_totals(tt_main_trace, &totals);
	seq_printf(m, "version: %s\n", TT_VERSION);
	seq_printf(m, "state: %s\n", !tt_is_on() ? "off" : frozen ? "frozen" : "recording");
	seq_printf(m, "tt_freeze: %s\n", frozen & TT_STOPPED ? "yes" : "no");
	seq_printf(m, "readers: %llu\n", frozen / TT_HOLD);
	seq_printf(m, "events_per_cpu: %u\n", tt_main_rings->slots);
	seq_printf(m, "cpus: %u\n", num_present_cpus());
	seq_printf(m, "hz: %llu\n", tt_clock_hz);
	seq_printf(m, "clock: %s\n", tt_arch_counter_name());
	seq_printf(m, "offered: %llu\n", totals.offered);
	seq_printf(m, "dropped: %llu\n", totals.dropped);
	seq_printf(m, "missed: %llu\n", totals.missed);
	seq_printf(m, "formats: %zu of %u bytes\n", tt_schema_format_bytes(),
		   TT_SCHEMA_FORMAT_BYTES);
	tt_for_each_trace(trace)
		show_recording(m, trace);
	tt_dump_show(m);
	tt_crash_show(m);
	tt_show_last_error(m);
	return 0;
}

static int do_freeze(char *unused)
{
	tt_freeze_stop(tt_main_rings);
	return 0;
}

static int do_unfreeze(char *unused)
{
	tt_freeze_lift(tt_main_rings);
	return 0;
}

static int do_clear(char *unused)
{
	int err = tt_read_clear(tt_main_trace);

	return err == -EBUSY ? tt_refuse(err, "clear: the trace is open for a reader or a dump") : err;
}

static int switch_rings(bool on)
{
	int err = tt_refuse_if_stuck();
	struct tt_totals totals;

	if (err)
		return err;
	tt_read_totals(tt_main_trace, &totals);
	if (on && !tt_is_on() && totals.offered)
		tt_freeze_mark_hole();
	return tt_registry_switch(on);
}

static int do_off(char *unused)
{
	return switch_rings(false);
}

static int do_on(char *unused)
{
	return switch_rings(true);
}

static int do_mark(char *text)
{
	if (tt_mark(tt_main_rings, text))
		return tt_refuse(-E2BIG, "mark: the text is too long for a ring of %u slots",
				 tt_main_rings->slots);
	return 0;
}

static int do_resize(char *number)
{
	unsigned int slots;

	number = strim(number);
	if (kstrtouint(number, 10, &slots))
		return tt_refuse(-EINVAL, "resize: \"%.32s\" is not a number of slots", number);
	return tt_resize(slots);
}

static int do_printk(char *unused)
{
	return tt_dump_log_now();
}

static int do_dump(char *path)
{
	return tt_dump_file_now(strim(path));
}

static int do_timediff(char *number)
{
	unsigned int passes;

	if (!IS_ENABLED(CONFIG_KPROBES))
		return tt_refuse(-EOPNOTSUPP, TT_NEEDS_KPROBES);
	number = strim(number);
	if (kstrtouint(number, 10, &passes) || !passes)
		return tt_refuse(-EINVAL, "timediff: \"%.32s\" is not a number of passes from 1 to %u",
				 number, (tt_main_rings->slots - 1) / 2);
	return tt_refuse_if_stuck() ?: tt_timediff(passes);
}

static const struct command {
	const char *name;
	const char *argument;	/* what it needs, or NULL if it takes none */
	int (*run)(char *argument);
} commands[] = {
	{ "freeze",	NULL,			do_freeze },
	{ "unfreeze",	NULL,			do_unfreeze },
	{ "clear",	NULL,			do_clear },
	{ "off",	NULL,			do_off },
	{ "on",		NULL,			do_on },
	{ "mark",	"some text",		do_mark },
	{ "resize",	"a number of slots",	do_resize },
	{ "printk",	NULL,			do_printk },
	{ "dump",	"a path",		do_dump },
	{ "timediff",	"a number of passes",	do_timediff },
};

static int run_command(char *line)
{
	char *name = strsep(&line, " \t");
	char *argument = line ? line + strspn(line, " \t") : "";
	const struct command *command;

	for (command = commands; command < commands + ARRAY_SIZE(commands); command++) {
		if (strcmp(name, command->name))
			continue;
		if (command->argument && !*argument)
			return tt_refuse(-EINVAL, "%s: needs %s", name, command->argument);
		if (!command->argument && *argument)
			return tt_refuse(-EINVAL, "%s: takes no argument, but got \"%.32s\"",
					 name, argument);
		return command->run(argument);
	}
	return tt_refuse(-EINVAL,
			 "unknown command \"%.32s\"; use freeze, unfreeze, clear, off, on, mark, resize, printk, dump or timediff",
			 name);
}

static int run_commands(char *lines)
{
	char *line;
	int err = 0;

	while (!err && (line = tt_next_line(&lines))) {
		line += strspn(line, " \t");
		if (*line && *line != '#')
			err = run_command(line);
		cond_resched();
	}
	return err;
}

const struct tt_command_file tt_ctl_file = {
	.name	= "timetrace_ctl",
	.show	= show_status,
	.run	= run_commands,
	.eager	= true,
};
