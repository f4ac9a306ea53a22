// SPDX-License-Identifier: GPL-2.0
/*
 * The kprobe handlers: what runs at a hit.
 *
 * They run with preemption off, and otherwise in any context, an NMI included.
 * The kernel skips a probe that is hit from inside a handler, and counts it as
 * missed. That makes a probe on whatever a handler calls harmless.
 */
#include <linux/math64.h>
#include <linux/percpu.h>

#include "probe/probe.h"
#include "probe/fetch.h"
#include "probe/hit.h"
#include "ring/ring.h"

int tt_count_hit(struct kprobe *kp, struct pt_regs *regs)
{
	struct tt_counting_probe *probe = container_of(kp, struct tt_counting_probe, kp);

	if (current == probe->task)
		probe->hits++;
	return 0;
}
NOKPROBE_SYMBOL(tt_count_hit);

/**
 * struct draft - where a CPU puts a hit together; it is too large for the stack
 * @busy: a handler is using it
 * @word: as probe_event.h lays them out
 */
struct draft {
	bool busy;
	u64 word[TT_MAX_WORDS];
};

static_assert(4 + TT_PROBE_MAX_ARGS + TT_PROBE_MAX_STRINGS * TT_HIT_STRING_LEN / sizeof(u64) +
	      TT_STACK_ROOM + 1 + TT_SLOT_WORDS <= TT_MAX_WORDS);

static struct draft __percpu *drafts;

int tt_glue_init(void)
{
	drafts = alloc_percpu(struct draft);
	return drafts ? 0 : -ENOMEM;
}

void tt_glue_exit(void)
{
	free_percpu(drafts);
}

static __always_inline bool is_listening(struct tt_probe *probe)
{
	/* Pairs with the release in arm(), before which the probe is incomplete. */
	return tt_is_on() && likely(smp_load_acquire(&probe->live));
}

static __always_inline bool take_hit(struct tt_probe *probe)
{
	if (!is_listening(probe))
		return false;
	raw_cpu_inc(*probe->hits);
	return true;
}

int tt_record_bare_hit(struct kprobe *kp, struct pt_regs *regs)
{
	struct tt_probe *probe = container_of(kp, struct tt_probe, rp.kp);

	if (take_hit(probe) && tt_admit())
		tt_put(TT_TYPE_PROBE, tt_clock(), probe->head | (u32)current->pid, 0);
	return 0;
}
NOKPROBE_SYMBOL(tt_record_bare_hit);

/* A task may return on a CPU whose counter is a little behind. */
static __always_inline u64 duration(const struct tt_probe *probe, u64 from, u64 to)
{
	return to > from ? mul_u64_u64_shr(to - from, probe->ns_per_tick, 32) : 0;
}

/* tt_write(), but by whole slots, for which a draft has room, which is much quicker. */
static __always_inline void put_words(const u64 *word, unsigned int nwords)
{
	u32 id = TT_ID(TT_TYPE_PROBE, nwords);
	struct tt_ring *ring = raw_cpu_ptr(&tt_ring);
	unsigned long pos = tt_claim(ring, tt_id_slots(id));

	for (const u64 *end = word + nwords; word < end; word += TT_SLOT_WORDS, id = 0) {
		struct tt_slot *slot = tt_ring_slot(ring, pos);

		memcpy(slot->word, word, sizeof(slot->word));
		tt_commit(slot, pos, id);
		pos += sizeof(*slot);
	}
}

/* @call is NULL unless this is a return. Returns whether the hit was recorded. */
static __always_inline bool record(struct tt_probe *probe, struct pt_regs *regs,
				   const struct tt_call *call, u64 *word, u64 ticks)
{
	const struct tt_def *def = probe->def;
	struct tt_fetch fetch = { .def = def, .regs = regs, .values = &word[2] };
	u64 *end;

	word[0] = ticks;
	word[1] = probe->head | (u32)current->pid;
	if (call) {
		fetch.parameters = call->parameters;
		fetch.duration = duration(probe, call->ticks, ticks);
		*fetch.values++ = fetch.duration;
		*fetch.values++ = call->sp;
	}

	tt_fetch_integers(&fetch);
	if ((def->nterms && !tt_fetch_passes(&fetch)) || !tt_admit())
		return false;

	end = def->nstrings ? tt_fetch_strings(&fetch) : fetch.values + def->nargs;
	if (def->actions & TT_DO_STACK)
		end += call ? tt_stack_at_return(&probe->site, regs, call->outer_hooks, end) :
			      tt_stack_at_hit(&probe->site, regs, end);
	if (fetch.faults) {
		word[1] |= TT_HIT_FAULTS;
		*end++ = fetch.faults;
	}
	put_words(word, end - word);
	return true;
}

static __always_inline void handle(struct tt_probe *probe, struct pt_regs *regs,
				   const struct tt_call *call)
{
	struct draft *draft = raw_cpu_ptr(drafts);
	u64 ticks = tt_clock();
	bool recorded;

	/*
	 * The kernel skips probes in interrupts of a handler too, unless
	 * kprobe_flush_task() in a softirq has made it forget that handler.
	 */
	if (unlikely(draft->busy)) {
		probe->rp.kp.nmissed++;
		return;
	}
	if (!take_hit(probe))
		return;

	WRITE_ONCE(draft->busy, true);
	barrier();
	recorded = record(probe, regs, call, draft->word, ticks);
	barrier();
	WRITE_ONCE(draft->busy, false);

	if (recorded && probe->def->actions)
		tt_actions_fire(&probe->actions, probe->def);
}

int tt_record_hit(struct kprobe *kp, struct pt_regs *regs)
{
	handle(container_of(kp, struct tt_probe, rp.kp), regs, NULL);
	return 0;
}
NOKPROBE_SYMBOL(tt_record_hit);

/* NULL, on some kernels, if the probe is being unregistered. */
static __always_inline struct tt_probe *probe_of(struct kretprobe_instance *ri)
{
	struct kretprobe *rp = get_kretprobe(ri);

	return rp ? container_of(rp, struct tt_probe, rp) : NULL;
}

/* An answer other than 0 leaves the return unhooked. */
int tt_note_call(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	struct tt_call *call = (struct tt_call *)ri->data;
	struct tt_probe *probe = probe_of(ri);

	if (!probe || !is_listening(probe))
		return 1;
	call->sp = kernel_stack_pointer(regs);
	tt_fetch_parameters(probe->def, regs, call->parameters);
	if (probe->def->actions & TT_DO_STACK)
		call->outer_hooks = tt_stack_outer_hooks(regs);
	call->ticks = tt_clock();
	return 0;
}
NOKPROBE_SYMBOL(tt_note_call);

int tt_record_return(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	struct tt_probe *probe = probe_of(ri);

	if (probe)
		handle(probe, regs, (struct tt_call *)ri->data);
	return 0;
}
NOKPROBE_SYMBOL(tt_record_return);
