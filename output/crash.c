// SPDX-License-Identifier: GPL-2.0
/*
 * What happens at an oops and at a panic.
 *
 * Any CPU may have been stopped anywhere, holding any lock, even in the middle
 * of a read. So a crash has a snapshot of its own, allocated at load, and takes it
 * without waiting for anybody.
 */
#include <linux/delay.h>
#include <linux/kdebug.h>
#include <linux/kexec.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/nmi.h>
#include <linux/panic_notifier.h>

#include "output/crash.h"
#include "output/crash_mem.h"
#include "output/dump.h"
#include "output/save.h"
#include "ring/freeze.h"

static bool dump_on_crash = true;
module_param(dump_on_crash, bool, 0644);
MODULE_PARM_DESC(dump_on_crash, "Write the newest events to the kernel log at an oops or panic (default on)");

static char crash_file[TT_PATH_MAX];

static int set_crash_file(const char *value, const struct kernel_param *kp)
{
	size_t len = strcspn(value, "\n");

	if (len && (value[0] != '/' || len >= TT_PATH_MAX)) {
		pr_err("crash_file must be an absolute path of up to %d bytes\n", TT_PATH_MAX - 1);
		return -EINVAL;
	}
	memcpy_and_pad(crash_file, sizeof(crash_file), value, len, 0);

	/* A trace may be waiting in RAM for a file that can be written. */
	tt_crash_mem_recover(crash_file);
	return 0;
}

static const struct kernel_param_ops crash_file_ops = {
	.set = set_crash_file,
	.get = param_get_string,
};

static const struct kparam_string crash_file_string = { sizeof(crash_file), crash_file };
module_param_cb(crash_file, &crash_file_ops, (void *)&crash_file_string, 0644);
MODULE_PARM_DESC(crash_file, "Where the trace goes after an oops, or from crash_mem after a panic");

static struct tt_snapshot *snapshot;
static struct tt_text *text;
static char line[TT_LINE_MAX];

enum { IN_OOPS, IN_PANIC };
static unsigned long crashing;

static void keep_watchdogs_quiet(void)
{
	touch_nmi_watchdog();
}

/* An oops is often followed by more, or by a panic. The log gets each trace once. */
static bool already_logged(void)
{
	static unsigned long logged = ULONG_MAX;
	unsigned long heads = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		heads += snapshot->bounds.rings[cpu].end.head;
	return xchg(&logged, heads) == heads;
}

/* RAM comes first, since a console is slow and may hang. */
static void preserve(const char *reason, bool requested)
{
	int cpu = raw_smp_processor_id();

	if (!snapshot)
		return;
	tt_snapshot_take(snapshot, false);
	tt_crash_mem_store(text, snapshot, cpu, tt_dump_pending_path() ?: "", line);
	if (requested || (READ_ONCE(dump_on_crash) && !already_logged()))
		tt_dump_to_log(text, snapshot, reason, cpu, line);
}

/* Unlike the panic notifier, this runs before kdump starts. */
static int on_die(struct notifier_block *nb, unsigned long event, void *args)
{
	if (event != DIE_OOPS)
		return NOTIFY_DONE;

	tt_freeze_stop();
	tt_dump_after_oops(crash_file);
	if (!test_bit(IN_PANIC, &crashing) && !test_and_set_bit_lock(IN_OOPS, &crashing)) {
		preserve("oops", false);
		clear_bit_unlock(IN_OOPS, &crashing);
	}
	return NOTIFY_DONE;
}
NOKPROBE_SYMBOL(on_die);

/* The other CPUs have been stopped, so this takes over from an unfinished oops. */
static int on_panic(struct notifier_block *nb, unsigned long event, void *message)
{
	if (test_and_set_bit(IN_PANIC, &crashing))
		return NOTIFY_DONE;

	tt_freeze_stop();
	preserve("panic", tt_dump_log_is_pending() ||
			  (test_bit(IN_OOPS, &crashing) && READ_ONCE(dump_on_crash)));
	return NOTIFY_DONE;
}

/* Ahead of the notifiers that may halt the machine or call the firmware. */
static struct notifier_block die_notifier = { .notifier_call = on_die, .priority = INT_MAX };
static struct notifier_block panic_notifier = { .notifier_call = on_panic, .priority = INT_MAX };

struct tt_snapshot *tt_crash_alloc_snapshot(unsigned int slots)
{
	return tt_snapshot_alloc(slots, keep_watchdogs_quiet);
}

/*
 * Give the rings @memory and the crash @new, and return the old snapshot. A crash
 * must not see one without the other, so an oops or an NMI's panic within these
 * few stores saves nothing. Any other panic waits for them.
 */
struct tt_snapshot *tt_crash_exchange(struct tt_snapshot *new, struct tt_ring_memory *memory)
{
	struct tt_snapshot *old;

	local_irq_disable();
	while (test_and_set_bit_lock(IN_OOPS, &crashing)) {
		local_irq_enable();
		msleep(20);
		local_irq_disable();
	}
	old = xchg(&snapshot, NULL);
	tt_rings_exchange(memory);
	xchg(&snapshot, new);
	clear_bit_unlock(IN_OOPS, &crashing);
	local_irq_enable();
	return old;
}

void tt_crash_show(struct seq_file *m)
{
	tt_crash_mem_show(m);
	seq_printf(m, "kdump: %s\n", !kexec_crash_loaded() ? "not loaded" :
		   "loaded; a panic without an oops saves no trace unless the kernel has crash_kexec_post_notifiers");
}

int tt_crash_init(void)
{
	int err;

	snapshot = tt_crash_alloc_snapshot(tt_events_per_cpu);
	text = tt_text_alloc();
	err = snapshot && text ? tt_crash_mem_init() : -ENOMEM;
	if (err) {
		tt_text_free(text);
		tt_snapshot_free(snapshot);
		return err;
	}

	/* Built in, this runs before any disk is mounted. Setting crash_file recovers then. */
	if (!IS_BUILTIN(CONFIG_TIMETRACE)) {
		kernel_param_lock(THIS_MODULE);
		tt_crash_mem_recover(crash_file);
		kernel_param_unlock(THIS_MODULE);
	}

	register_die_notifier(&die_notifier);
	atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
	return 0;
}

void tt_crash_exit(void)
{
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_notifier);
	unregister_die_notifier(&die_notifier);
	tt_crash_mem_exit();
	tt_text_free(text);
	tt_snapshot_free(snapshot);
}
