// SPDX-License-Identifier: GPL-2.0
/* The module's start and end, and the calls of timetrace.h that are not inline. */
#include <linux/module.h>
#include <linux/sizes.h>

#include "timetrace.h"

#include "common/version.h"
#include "crash/atlas.h"
#include "crash/crash.h"
#include "crash/region.h"
#include "crash/tap.h"
#include "lib/boot.h"
#include "lib/budget.h"
#include "output/dump.h"
#include "output/reader.h"
#include "probe/registry.h"
#include "probe/site/namesake.h"
#include "proc/proc.h"
#include "read/trace.h"
#include "ring/clock.h"
#include "ring/freeze.h"
#include "ring/quiesce.h"
#include "ring/schema.h"

void tt_freeze(void)
{
	tt_freeze_stop(tt_main_rings);
}
EXPORT_SYMBOL_GPL(tt_freeze);
NOKPROBE_SYMBOL(tt_freeze);

void tt_unfreeze(void)
{
	tt_freeze_lift(tt_main_rings);
}
EXPORT_SYMBOL_GPL(tt_unfreeze);
NOKPROBE_SYMBOL(tt_unfreeze);

int tt_printk(void)
{
	return tt_dump_log_later(tt_main_trace);
}
EXPORT_SYMBOL_GPL(tt_printk);

int tt_print_file(const char *path)
{
	return tt_dump_file_later(tt_main_trace, path);
}
EXPORT_SYMBOL_GPL(tt_print_file);

int tt_get_messages(char *buf, size_t size)
{
	return tt_reader_messages(buf, size);
}
EXPORT_SYMBOL_GPL(tt_get_messages);

/* What no request makes larger: the schema, the index of functions, and each CPU's scratch room. */
static int take_fixed_memory(void)
{
	struct tt_shortage shortage;
	int err = tt_budget_take(sizeof(*tt_schema) + SZ_2M + num_possible_cpus() * SZ_32K, 0,
				 &shortage);

	if (err)
		pr_err("the module needs %s\n", shortage.text);
	return err;
}

static int switch_on(void)
{
	tt_rings_switch(true);
	return 0;
}

static void switch_off(void)
{
	tt_rings_switch(false);
	tt_quiesce();
}

/* The parts start from the top down, and end from the bottom up. Either call may be missing. */
static const struct part {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ tt_clock_init },
	{ tt_boot_learn },
	{ take_fixed_memory },
	{ tt_region_init,	tt_region_exit },
	{ tt_rings_init,	tt_rings_exit },
	{ tt_quiesce_init,	tt_quiesce_exit },
	{ NULL,			tt_freeze_exit },
	{ tt_schema_init,	tt_schema_exit },
	{ tt_traces_init,	tt_traces_exit },
	{ tt_hits_init,		tt_hits_exit },
#ifdef CONFIG_KPROBES
	{ NULL,			tt_namesakes_exit },
#endif
	{ tt_sources_init,	tt_sources_exit },
	{ tt_registry_init,	tt_registry_exit },
	{ tt_atlas_init,	tt_atlas_exit },
	{ tt_crash_init,	tt_crash_exit },
	{ tt_dump_init,		tt_dump_exit },
	{ tt_tap_init,		tt_tap_exit },
	{ tt_marker_init },
	{ NULL,			tt_last_exit },
	{ switch_on,		switch_off },
	{ tt_proc_init,		tt_proc_exit },
};

static void end_parts(size_t count)
{
	while (count--)
		if (parts[count].exit)
			parts[count].exit();
}

static int __init timetrace_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		int err = parts[i].init ? parts[i].init() : 0;

		if (!err)
			continue;
		if (err == -ENOMEM)
			pr_err("not loaded: out of memory\n");
		end_parts(i);
		return err;
	}
	return 0;
}

static void __exit timetrace_exit(void)
{
	tt_wait_while_stuck();
	end_parts(ARRAY_SIZE(parts));
}

module_init(timetrace_init);
module_exit(timetrace_exit);

MODULE_DESCRIPTION("Per-CPU event tracer with cycle-counter time stamps");
MODULE_VERSION(TT_VERSION);
MODULE_LICENSE("GPL");
