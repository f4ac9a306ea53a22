// SPDX-License-Identifier: GPL-2.0
/*
 * What happens at an oops and at a panic.
 *
 * Any CPU may have been stopped anywhere, holding any lock, even in the middle
 * of a read. So a crash has a snapshot of its own for each trace, allocated along with
 * that, and takes it without waiting for writers or readers.
 *
 * A panic has two chances. The first is its opening message (see tap.c), which
 * comes before kdump and before every notifier, while other CPUs still run. The
 * second is a notifier, in case the first was switched off or could not be taken.
 */
#include <linux/delay.h>
#include <linux/kdebug.h>
#include <linux/kexec.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/nmi.h>
#include <linux/panic_notifier.h>
#include <linux/suspend.h>

#include "crash/atlas.h"
#include "crash/crash.h"
#include "crash/crash_mem.h"
#include "crash/lasting.h"
#include "crash/tap.h"
#include "output/dump.h"
#include "output/save.h"
#include "ring/freeze.h"

/* Before kdump, the rings share so many slots' worth of work; but each gets the second number. */
#define KDUMP_SLOTS		(1 << 18)
#define KDUMP_SLOTS_PER_CPU	4096

/* How long a panic waits for an oops on another CPU: to finish, and then to notice the panic. */
#define FINISH_MS		1000
#define NOTICE_MS		100

#define NOBODY			(-1)

static bool panic_first = true;
module_param(panic_first, bool, 0644);
MODULE_PARM_DESC(panic_first, "At a panic, save the trace before kdump and the panic notifiers run (default on)");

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

static struct tt_snapshot *snapshots[TT_ALL_RINGS];
static struct tt_text *text;
static char line[TT_LINE_MAX];

/* The CPU that is using the three above. */
static atomic_t user = ATOMIC_INIT(NOBODY);

/* How far a panic has come. From PANIC_BEGUN on, no oops starts to save. */
static enum { NO_PANIC, PANIC_BEGUN, PANIC_SAVING, PANIC_SAVED } stage;
static int panic_owner = NOBODY;	/* the CPU that is saving for a panic */

static bool take_turn(void)
{
	return atomic_cmpxchg(&user, NOBODY, raw_smp_processor_id()) == NOBODY;
}

static void end_turn(void)
{
	atomic_set_release(&user, NOBODY); /* pairs with take_turn() */
}

static bool wait_for_turn(unsigned int ms)
{
	while (!take_turn()) {
		if (!ms-- || atomic_read(&user) == raw_smp_processor_id())
			return false;
		touch_nmi_watchdog();
		mdelay(1);
	}
	return true;
}

/* Called between lines. An oops that a panic has failed to stop gives way here, for good. */
static void relax(void)
{
	int owner = READ_ONCE(panic_owner);

	touch_nmi_watchdog();
	if (owner == NOBODY || owner == raw_smp_processor_id())
		return;
	atomic_cmpxchg(&user, raw_smp_processor_id(), NOBODY);
	for (;;)
		cpu_relax();
}

/* An oops is often followed by more, or by a panic. The log gets each trace once. */
static bool already_logged(const struct tt_parts *parts)
{
	static unsigned long logged = ULONG_MAX;
	const struct tt_ring_index *index;
	unsigned long heads = 0;

	for (unsigned int part = 0; part < parts->count; part++) {
		const struct tt_snapshot *snapshot = parts->snapshot[part];

		tt_for_each_ring(index, snapshot)
			heads += snapshot->bounds.rings[index - snapshot->rings].end.head;
	}
	return xchg(&logged, heads) == heads;
}

/* A recording that has not been stopped has yet to start. Returns false during a resizing. */
static bool take_parts(struct tt_parts *parts)
{
	struct tt_snapshot *taken[TT_ALL_RINGS];
	unsigned int rings = 0, i;

	for (i = 0; i < TT_ALL_RINGS; i++) {
		taken[i] = !i || tt_is_stopped(&tt_all_rings[i]) ? READ_ONCE(snapshots[i]) : NULL;
		rings += taken[i] ? num_possible_cpus() : 0;
	}
	if (!taken[0])
		return false;
	for (i = 0; i < TT_ALL_RINGS; i++) {
		if (!taken[i])
			continue;
		tt_atlas_crashed(&tt_traces[i]);
		taken[i]->max_slots = !kexec_crash_loaded() ? 0 :
				      max_t(unsigned int, KDUMP_SLOTS / rings, KDUMP_SLOTS_PER_CPU);
		tt_bounds_take_part(&tt_traces[i], &taken[i]->bounds);
	}
	tt_parts_index(parts, taken);
	return true;
}

/* RAM comes first, since a console is slow and may hang. */
static void preserve(const char *reason, bool requested)
{
	int cpu = raw_smp_processor_id();
	struct tt_parts parts;

	if (!take_parts(&parts))
		return;
	tt_crash_mem_store(text, &parts, cpu, tt_dump_pending_path() ?: "", line,
			   READ_ONCE(stage) == PANIC_SAVING && !kexec_crash_loaded());
	if (requested || (READ_ONCE(dump_on_crash) && !already_logged(&parts)))
		tt_dump_to_log(text, &parts, reason, cpu, line);
}

static __always_inline void stop_all(void)
{
	tt_freeze_stop(tt_main_rings);
	tt_freeze_stop_recordings(TT_AT_CRASH, NULL);
}

static int on_die(struct notifier_block *nb, unsigned long event, void *args)
{
	if (event != DIE_OOPS)
		return NOTIFY_DONE;

	/* An oops might only kill the task, and the panic would then never get to kdump. */
	if (READ_ONCE(stage) == PANIC_SAVING && panic_owner == raw_smp_processor_id())
		panic("oops while timetrace was saving the trace of a panic");

	stop_all();
	tt_dump_after_oops(crash_file);
	if (READ_ONCE(stage) == NO_PANIC && take_turn()) {
		preserve("oops", false);
		end_turn();
	}
	return NOTIFY_DONE;
}
NOKPROBE_SYMBOL(on_die);

/* @cut_in: an oops was being saved, and its dump to the log may have been cut off. */
static void preserve_panic(bool cut_in)
{
	WRITE_ONCE(stage, PANIC_SAVING);
	preserve("panic", tt_dump_log_is_pending() || (cut_in && READ_ONCE(dump_on_crash)));
	WRITE_ONCE(stage, PANIC_SAVED);
}

/* This runs inside the printk() of @message, which is the panic's first. */
void tt_crash_panic_begins(const char *message, size_t len)
{
	bool cut_in = atomic_read(&user) != NOBODY;

	stop_all();
	if (READ_ONCE(stage) != NO_PANIC || !READ_ONCE(panic_first))
		return;
	WRITE_ONCE(stage, PANIC_BEGUN);
	if (!wait_for_turn(FINISH_MS))
		return;
	WRITE_ONCE(panic_owner, raw_smp_processor_id());

	/* In a panic, newer kernels' consoles skip a message that later ones overtake. */
	printk(KERN_EMERG "%.*s\n", (int)len, message);
	preserve_panic(cut_in);
}

static int on_panic(struct notifier_block *nb, unsigned long event, void *message)
{
	bool cut_in = atomic_read(&user) != NOBODY || stage == PANIC_BEGUN;

	if (stage >= PANIC_SAVING)
		return NOTIFY_DONE;
	WRITE_ONCE(stage, PANIC_BEGUN);
	stop_all();

	/* Another CPU that has the turn and does not give it up has been stopped. */
	WRITE_ONCE(panic_owner, raw_smp_processor_id());
	wait_for_turn(NOTICE_MS);
	preserve_panic(cut_in);
	return NOTIFY_DONE;
}

/* A report that freeze_on names. This runs inside its first printk(). */
void tt_crash_report_begins(const char *mark)
{
	if (tt_is_stopped(tt_main_rings))
		return;
	tt_mark(tt_main_rings, mark);
	if (tt_freeze_stop(tt_main_rings))
		tt_dump_after_oops(crash_file);
}

/* The image of a hibernation may lack crash_mem, and another boot may use that meanwhile. */
static int on_power(struct notifier_block *nb, unsigned long event, void *unused)
{
	kernel_param_lock(THIS_MODULE);
	if (event == PM_HIBERNATION_PREPARE)
		tt_lasting_move_out();
	else if (event == PM_POST_HIBERNATION)
		tt_crash_mem_recover(NULL);
	kernel_param_unlock(THIS_MODULE);
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = { .notifier_call = on_power };

/* As early as a notifier can be. */
static struct notifier_block die_notifier = { .notifier_call = on_die, .priority = INT_MAX };
static struct notifier_block panic_notifier = { .notifier_call = on_panic, .priority = INT_MAX };

struct tt_snapshot *tt_crash_alloc_snapshot(unsigned int slots)
{
	return tt_snapshot_create(tt_main_trace, slots, relax);
}

/* With interrupts off, so that only an oops or an NMI's panic on this CPU cannot wait for it. */
static void take_turn_in_task(void)
{
	local_irq_disable();
	while (!take_turn()) {
		local_irq_enable();
		msleep(20);
		local_irq_disable();
	}
}

static void end_turn_in_task(void)
{
	end_turn();
	local_irq_enable();
}

/*
 * Give the rings @memory and the crash @new, and return the old snapshot. A crash
 * must not see one without the other, so one that cannot wait saves nothing.
 */
struct tt_snapshot *tt_crash_exchange(struct tt_snapshot *new, struct tt_ring_memory *memory)
{
	struct tt_snapshot *old;

	take_turn_in_task();
	old = xchg(&snapshots[0], NULL);
	tt_rings_exchange(tt_main_rings, memory);
	tt_atlas_slots_changed();
	xchg(&snapshots[0], new);
	end_turn_in_task();
	return old;
}

static int trace_comes(struct tt_trace *trace)
{
	struct tt_snapshot *snapshot = tt_snapshot_for_part(trace, relax);

	if (!snapshot || tt_atlas_add_trace(trace)) {
		tt_snapshot_free(snapshot);
		return -ENOMEM;
	}
	snapshot->gap = trace->some_cpus;
	xchg(&snapshots[trace - tt_traces], snapshot);
	return 0;
}

static void trace_moved(struct tt_trace *trace)
{
	tt_atlas_moved(trace);
	if (trace == tt_main_trace)
		tt_lasting_moved();
}

static void trace_goes(struct tt_trace *trace)
{
	struct tt_snapshot *snapshot;

	take_turn_in_task();
	snapshot = xchg(&snapshots[trace - tt_traces], NULL);
	end_turn_in_task();
	tt_snapshot_free(snapshot);
	tt_atlas_remove_trace(trace);
}

static const struct tt_trace_watcher watcher = { trace_comes, trace_moved, trace_goes };

void tt_crash_show(struct seq_file *m)
{
	tt_crash_mem_show(m);
	seq_printf(m, "kdump: %s\n", kexec_crash_loaded() ? "loaded" : "not loaded");
	if (tt_tap_is_on() && READ_ONCE(panic_first))
		seq_puts(m, "panic: reaches timetrace first; a dump that firmware or a hypervisor starts does not, and needs tt recover\n");
	else
		seq_printf(m, "panic: reaches kdump, fadump and pvpanic first, since %s; their dumps need tt recover\n",
			   tt_tap_is_on() ? "panic_first is off" : "the kernel lacks " TT_TAP_NEEDS);
}

static void free_all(void)
{
	tt_text_free(text);
	for (unsigned int i = 0; i < TT_ALL_RINGS; i++)
		tt_snapshot_free(snapshots[i]);
}

int tt_crash_init(void)
{
	int err;

	snapshots[0] = tt_crash_alloc_snapshot(tt_main_rings->slots);
	text = tt_text_alloc();
	err = snapshots[0] && text ? tt_lasting_init() : -ENOMEM;
	if (err) {
		free_all();
		return err;
	}
	tt_trace_watcher = &watcher;
	tt_dump_synced = tt_crash_mem_release;

	/* Built in, this runs before any disk is mounted. Setting crash_file recovers then. */
	kernel_param_lock(THIS_MODULE);
	tt_crash_mem_init();
	tt_crash_mem_recover(IS_BUILTIN(CONFIG_TIMETRACE) ? NULL : crash_file);
	kernel_param_unlock(THIS_MODULE);

	register_pm_notifier(&power_notifier);
	register_die_notifier(&die_notifier);
	atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
	return 0;
}

void tt_crash_exit(void)
{
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_notifier);
	unregister_die_notifier(&die_notifier);
	unregister_pm_notifier(&power_notifier);
	kernel_param_lock(THIS_MODULE);
	tt_crash_mem_exit();
	kernel_param_unlock(THIS_MODULE);
	tt_trace_watcher = NULL;
	free_all();
}
