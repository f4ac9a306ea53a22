// SPDX-License-Identifier: GPL-2.0
/*
 * The rings, the ways into them that are not inline, the freeze count, and
 * the module's start and end. timetrace_ring.h explains the rings.
 */
#define pr_fmt(fmt) "timetrace: " fmt

#include <linux/kprobes.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "ring/schema.h"
#include "ring/clock.h"
#include "output/crash.h"
#include "output/dump.h"
#include "cost/measure.h"
#include "probe/registry.h"
#include "proc/proc.h"
#include "ring/ring.h"
#include "read/snapshot.h"

#define MIN_SLOTS	64
#define MAX_SLOTS	(1 << 24)

DEFINE_PER_CPU_ALIGNED(struct tt_ring, tt_ring);
EXPORT_PER_CPU_SYMBOL_GPL(tt_ring);

/* False until the rings exist, which makes early calls in a kernel harmless. */
DEFINE_STATIC_KEY_FALSE(tt_enabled);
EXPORT_SYMBOL_GPL(tt_enabled);

/* Every event reads it, so it shares its cache line with nothing written. */
atomic64_t tt_gate __read_mostly;
EXPORT_SYMBOL_GPL(tt_gate);

unsigned int tt_events_per_cpu = 16384;
module_param_named(events_per_cpu, tt_events_per_cpu, uint, 0444);
MODULE_PARM_DESC(events_per_cpu, "Slots in each CPU's ring, 64 to 16777216 (default 16384)");

/**
 * tt_write() - record an event of any length
 * @id: its id, without the length
 * @words: its first words, starting with the time
 * @nwords: how many of those there are
 * @text: NULL, or text to follow them, padded with at least one NUL
 * @len: the length of @text
 */
void tt_write(u32 id, const u64 *words, unsigned int nwords,
	      const char *text, unsigned int len)
{
	unsigned int total = nwords + (text ? len / sizeof(u64) + 1 : 0);
	struct tt_ring *ring = raw_cpu_ptr(&tt_ring);
	unsigned int i = 0, n;
	unsigned long pos;

	id |= total;
	for (pos = tt_claim(ring, tt_id_slots(id)); i < total; pos += sizeof(struct tt_slot)) {
		struct tt_slot *slot = tt_ring_slot(ring, pos);

		for (n = 0; n < TT_SLOT_WORDS && i < total; n++, i++) {
			if (i < nwords) {
				slot->word[n] = words[i];
			} else if (len >= sizeof(u64)) {
				memcpy(&slot->word[n], text, sizeof(u64));
				text += sizeof(u64);
				len -= sizeof(u64);
			} else {
				slot->word[n] = 0;
				memcpy(&slot->word[n], text, len);
			}
		}
		tt_commit(slot, pos, id);
		id = 0;
	}
}
NOKPROBE_SYMBOL(tt_write);

/*
 * A site without an id. A literal format goes into the catalog, once. Any
 * other might be gone by the time of the read, so it travels with its event,
 * as does a literal for which the catalog has no room.
 */
void __tt_record_slow_at(struct tt_site *site, const char *fmt, u64 a, u64 b, u64 c, u64 d,
			 u64 ticks)
{
	struct tt_copy copy = { ticks, site->layout, { a, b, c, d } };
	u32 flags = site->layout.backdated ? TT_ID_BACKDATED : 0;
	unsigned int len, type = 0;

	fmt = fmt ?: "(null)";
	len = strnlen(fmt, TT_MAX_TEXT);
	if (site->literal)
		type = tt_catalog_add(fmt, len, site->layout);

	if (type) {
		u32 id = TT_ID(type, tt_layout_words(site->layout)) | flags;
		struct tt_ring *ring = raw_cpu_ptr(&tt_ring);

		smp_store_release(&site->id, id); /* D: for hits on other CPUs */
		tt_put_args(ring, ring->mask, id, site->layout, ticks, a, b, c, d);
	} else {
		tt_write(TT_ID(TT_TYPE_COPY, 0) | flags, (u64 *)&copy,
			 sizeof(copy) / sizeof(u64), fmt, len);
	}
}
EXPORT_SYMBOL_GPL(__tt_record_slow_at);
NOKPROBE_SYMBOL(__tt_record_slow_at);

void __tt_record_slow(struct tt_site *site, const char *fmt, u64 a, u64 b, u64 c, u64 d)
{
	__tt_record_slow_at(site, fmt, a, b, c, d, tt_clock());
}
EXPORT_SYMBOL_GPL(__tt_record_slow);
NOKPROBE_SYMBOL(__tt_record_slow);

/* Record text as it is. Fails only if the event would not fit in a ring. */
int tt_mark(const char *text)
{
	unsigned int len = strnlen(text, TT_MAX_TEXT);

	if (len + sizeof(u64) >= tt_events_per_cpu * TT_SLOT_WORDS * sizeof(u64))
		return -E2BIG;

	preempt_disable_notrace();
	if (tt_admit()) {
		u64 ticks = tt_clock();

		tt_write(TT_ID(TT_TYPE_TEXT, 0), &ticks, 1, text, len);
	}
	preempt_enable_notrace();
	return 0;
}

/*
 * The freeze count.
 *
 * All that decides whether recording goes on, and whether a read may empty the
 * rings, is in this one word, so that an NMI can change it safely.
 *
 * "timetrace frozen" and "timetrace resumed" are written by whoever takes the
 * count from zero or to zero, without another look at it. That is safe because
 * preemption is off around both steps: tt_drain() waits for them as for any
 * other writer.
 */
#define TT_HOLDS	(~(TT_HOLD - 1))

/* As try_cmpxchg(), and as fully ordered. */
static __always_inline bool try_change_count(u64 *old, u64 new)
{
	s64 mask = (u32)atomic64_read(&tt_gate), gate = mask - *old;

	if (atomic64_try_cmpxchg(&tt_gate, &gate, mask - new))
		return true;
	*old = tt_count_in(gate);
	return false;
}

void tt_freeze(void)
{
	static struct tt_site site = { .literal = true };
	u64 old = tt_freeze_count();

	preempt_disable_notrace();
	do {
		if (old & TT_STOPPED)
			goto out;
	} while (!try_change_count(&old, old | TT_STOPPED | TT_KEEP));

	if (!tt_is_on())
		goto out;
	if (old)
		tt_count_drop();
	else
		__tt_record_slow(&site, "timetrace frozen", 0, 0, 0, 0);
out:
	preempt_enable_notrace();
}
EXPORT_SYMBOL_GPL(tt_freeze);
NOKPROBE_SYMBOL(tt_freeze);

/* Were events dropped since the last call? */
static bool any_new_drops(void)
{
	static unsigned long seen;
	unsigned long dropped = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		dropped += READ_ONCE(per_cpu(tt_ring, cpu).dropped);
	return xchg(&seen, dropped) != dropped;
}

/* Give up @part, TT_STOPPED or one TT_HOLD, and resume if it was the last. */
static void let_go(u64 part, bool emptied)
{
	static struct tt_site site = { .literal = true };
	u64 old = tt_freeze_count(), left, ticks;
	bool resumes;

	preempt_disable_notrace();
	do {
		left = old - part;
		if (part == TT_STOPPED) {
			if (!(old & TT_STOPPED))
				goto out;
			left |= TT_UNFROZEN;
		}
		resumes = !(left & (TT_HOLDS | TT_STOPPED));
		ticks = tt_clock(); /* so that the mark precedes what follows it */
	} while (!try_change_count(&old, resumes ? 0 : left)); /* E */

	if (resumes && (any_new_drops() || left & TT_UNFROZEN) && !emptied && tt_is_on())
		__tt_record_slow_at(&site, "timetrace resumed", 0, 0, 0, 0, ticks);
out:
	preempt_enable_notrace();
}

void tt_unfreeze(void)
{
	let_go(TT_STOPPED, false);
}
EXPORT_SYMBOL_GPL(tt_unfreeze);
NOKPROBE_SYMBOL(tt_unfreeze);

/* Freeze for a reader. Only reader.c gives holds up, under its mutex. */
void tt_hold(void)
{
	atomic64_sub(TT_HOLD, &tt_gate);
}

/* Freeze for a dump, and keep a read that is under way from emptying the rings. */
void tt_hold_and_keep(void)
{
	u64 old = tt_freeze_count();

	while (!try_change_count(&old, (old + TT_HOLD) | TT_KEEP))
		;
}

/*
 * C: wait for the writers that did not see the freeze. The grace period is
 * expedited because the tracer is blind meanwhile. It overlooks idle and entry
 * code, but that runs with interrupts off, so the IPI waits for it.
 */
void tt_drain(void)
{
	synchronize_rcu_expedited();
	kick_all_cpus_sync();
}

/* Freezes and dumps that came before this point do not cancel the read. */
void tt_read_started(void)
{
	u64 old = tt_freeze_count();

	while (!try_change_count(&old, old & ~TT_KEEP))
		;
}

bool tt_release_unless_last(void)
{
	u64 old = tt_freeze_count();

	do {
		if ((old & TT_HOLDS) == TT_HOLD)
			return false;
	} while (!try_change_count(&old, old - TT_HOLD));
	return true;
}

/* Unless the read was cancelled, release tt_freeze(): its trace has been seen. */
bool tt_may_empty(void)
{
	u64 old = tt_freeze_count();

	do {
		if (old & TT_KEEP)
			return false;
	} while (!try_change_count(&old, old & TT_HOLDS));
	return true;
}

void tt_release(bool emptied)
{
	let_go(TT_HOLD, emptied);
}

static void rings_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		kvfree(per_cpu(tt_ring, cpu).slots);
}

/* Every possible CPU gets a ring, so hotplug needs no code and loses no event. */
static int rings_init(void)
{
	unsigned long size, need, have;
	unsigned int cpu;

	if (tt_events_per_cpu < MIN_SLOTS || tt_events_per_cpu > MAX_SLOTS) {
		pr_err("events_per_cpu=%u is not between %u and %u\n",
		       tt_events_per_cpu, MIN_SLOTS, MAX_SLOTS);
		return -EINVAL;
	}
	tt_events_per_cpu = roundup_pow_of_two(tt_events_per_cpu);
	size = tt_events_per_cpu * sizeof(struct tt_slot);

	/* Refuse rather than wake the OOM killer. A crash and a read each index the rings. */
	need = (size + 2 * tt_events_per_cpu * sizeof(u32)) * num_possible_cpus();
	have = si_mem_available() << PAGE_SHIFT;
	if (need > have) {
		pr_err("events_per_cpu=%u needs %lu MiB for %u CPUs, but only %lu MiB of memory is available\n",
		       tt_events_per_cpu, need >> 20, num_possible_cpus(), have >> 20);
		return -ENOMEM;
	}

	for_each_possible_cpu(cpu) {
		struct tt_ring *ring = &per_cpu(tt_ring, cpu);

		ring->mask = size - 1;
		ring->slots = kvzalloc_node(size, GFP_KERNEL | __GFP_NOWARN, cpu_to_node(cpu));
		if (!ring->slots) {
			rings_exit();
			return -ENOMEM;
		}
	}
	atomic64_or(size - 1, &tt_gate);
	tt_view_empty(NULL);
	return 0;
}

static int __init timetrace_init(void)
{
	int err;

	if (!tt_clock_hz()) {
		pr_err("the kernel does not know the rate of the %s\n", tt_clock_name());
		return -ENODEV;
	}

	err = rings_init();
	if (err)
		goto fail;
	err = tt_catalog_init();
	if (err)
		goto no_catalog;
	err = tt_probes_init();
	if (err)
		goto no_probes;
	err = tt_dump_init();
	if (err)
		goto no_dump;
	err = tt_crash_init();
	if (err)
		goto no_crash;
	err = tt_proc_init();
	if (err)
		goto no_proc;
	err = tt_measure_init();
	if (err)
		goto no_measure;

	static_branch_enable(&tt_enabled);
	return 0;

no_measure:
	tt_proc_exit();
no_proc:
	tt_crash_exit();
no_crash:
	tt_dump_exit();
no_dump:
	tt_probes_exit();
no_probes:
	tt_catalog_exit();
no_catalog:
	rings_exit();
fail:
	if (err == -ENOMEM)
		pr_err("not loaded: out of memory\n");
	return err;
}

/* Pending dumps finish first, while the probes can still print their hits. */
static void __exit timetrace_exit(void)
{
	tt_measure_exit();
	tt_proc_exit();
	static_branch_disable(&tt_enabled);
	tt_drain();
	tt_crash_exit();
	tt_dump_exit();
	tt_probes_exit();
	tt_catalog_exit();
	rings_exit();
}

module_init(timetrace_init);
module_exit(timetrace_exit);

MODULE_DESCRIPTION("Per-CPU event tracer with cycle-counter time stamps");
MODULE_VERSION(TT_VERSION);
MODULE_LICENSE("GPL");
