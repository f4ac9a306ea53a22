/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hits that probe/plan.h calls quick. They are inline in each source's handler,
 * and go from its registers straight into the ring. Any other hit is handed on
 * to probes_glue.c. Every function here needs preemption off, and a probe that listens.
 */
#ifndef _TT_PROBE_QUICK_H
#define _TT_PROBE_QUICK_H

#include "probe/hit.h"

/* Inside a hit that is not quick, only probes_glue.c can tell recursion from an interrupt. */
static __always_inline bool tt_is_quick(const struct tt_probe *probe)
{
	return likely(probe->plan.slots) && likely(!raw_cpu_read(tt_busy_contexts));
}

static __always_inline bool tt_admit_quick(struct tt_probe *probe)
{
	tt_arch_count(&probe->counts->hits, 1);
	return tt_admit();
}

static __always_inline u64 tt_load(const void *values, u16 offset)
{
	return *(const u64 *)(values + offset);
}

/**
 * struct tt_loading - a quick hit on its way into the ring
 * @head: its first words
 * @nhead: how many those are; a constant
 * @values: what the source has handed over
 * @load: the offset there of each further word. Past the last argument it is 0.
 */
struct tt_loading {
	const u64 *head;
	unsigned int nhead;
	const void *values;
	const u16 *load;
};

static __always_inline u64 tt_loaded_word(void *source, unsigned int n)
{
	const struct tt_loading *hit = source;

	return n < hit->nhead ? hit->head[n] : tt_load(hit->values, hit->load[n - hit->nhead]);
}

/* The kernel has passed the site of a probe that is not a return probe. */
static __always_inline void tt_hit(struct tt_probe *probe, struct tt_input input)
{
	u64 head[TT_HIT_HEAD_WORDS];
	struct tt_loading hit = { head, ARRAY_SIZE(head), input.values, probe->plan.load };

	if (!tt_is_quick(probe))
		return tt_hit_slowly(probe, input, NULL);
	if (!tt_admit_quick(probe))
		return;
	head[0] = tt_arch_counter();
	head[1] = tt_whom(tt_context_at_hit(probe));

	/* With a constant length, the writer has no loop. */
	if (probe->plan.slots == 2)
		tt_write(probe->quick_id, 2, tt_loaded_word, &hit);
	else if (probe->plan.slots == 1)
		tt_write(probe->quick_id, 1, tt_loaded_word, &hit);
	else
		tt_write(probe->quick_id, 3, tt_loaded_word, &hit);
}

/* A quick hit whose source has its fields in an array of a constant length. */
struct tt_fields {
	u64 head[TT_HIT_HEAD_WORDS];
	const u64 *field;
	unsigned int count;
};

static __always_inline u64 tt_field_word(void *source, unsigned int n)
{
	const struct tt_fields *hit = source;

	if (n < TT_HIT_HEAD_WORDS)
		return hit->head[n];
	return n - TT_HIT_HEAD_WORDS < hit->count ? hit->field[n - TT_HIT_HEAD_WORDS] : 0;
}

/* The quick half of a hit with $fields. @field is laid out as in common/event.h. */
static __always_inline void tt_hit_fields(struct tt_probe *probe, const u64 *field,
					  unsigned int count)
{
	struct tt_fields hit = { .field = field, .count = count };

	if (!tt_admit_quick(probe))
		return;
	hit.head[0] = tt_arch_counter();
	hit.head[1] = tt_whom(tt_context_at_hit(probe));
	tt_write(probe->quick_id, DIV_ROUND_UP(TT_HIT_HEAD_WORDS + count, TT_SLOT_WORDS),
		 tt_field_word, &hit);
}

/*
 * The function of a return probe has been entered. The source keeps @call, and
 * hands it to tt_hit_return() when that call returns.
 */
static __always_inline void tt_hit_entry(struct tt_probe *probe, const void *values,
					 unsigned long sp, struct tt_call *call)
{
	tt_arch_count(&probe->counts->entered, 1);
	call->sp = sp;
	for (unsigned long i = probe->plan.nloads; i--; ) {
		if (unlikely(i == TT_NOT_QUICK - 1))
			return tt_hit_entry_slowly(probe, values, call);
		call->value[i] = tt_load(values, probe->plan.load[i]);
	}
	call->ticks = tt_arch_counter();
}

/* A quick return hit: its head, and then its arguments. */
struct tt_returning {
	u64 head[TT_RETURN_HEAD_WORDS];
	const u64 *value;
};

static __always_inline u64 tt_returning_word(void *source, unsigned int n)
{
	const struct tt_returning *hit = source;

	return n < TT_RETURN_HEAD_WORDS ? hit->head[n] : hit->value[n - TT_RETURN_HEAD_WORDS];
}

/* This one decides for itself whether the probe still listens. */
static __always_inline void tt_hit_return(struct tt_probe *probe, const void *values,
					  struct tt_call *call)
{
	struct tt_returning hit;
	u64 ticks;

	/* A call that outlasts its probe's listening stays unfinished. */
	if (unlikely(!READ_ONCE(probe->filter)))
		return;
	if (!tt_is_on() || !tt_is_quick(probe))
		return tt_hit_slowly(probe, (struct tt_input){ values }, call);
	if (!tt_admit_quick(probe))
		return;

	ticks = tt_arch_counter();
	hit = (struct tt_returning){
		{ ticks, tt_whom(tt_context_at_hit(probe)), tt_duration(call->ticks, ticks), call->sp },
		call->value };
	*(u64 *)((void *)call->value + probe->plan.result_at) = tt_load(values, TT_ARCH_RESULT_OFFSET);

	if (probe->plan.slots == 2)
		tt_write(probe->quick_id, 2, tt_returning_word, &hit);
	else if (probe->plan.slots == 3)
		tt_write(probe->quick_id, 3, tt_returning_word, &hit);
	else
		tt_write(probe->quick_id, 4, tt_returning_word, &hit);
}

#endif /* _TT_PROBE_QUICK_H */
