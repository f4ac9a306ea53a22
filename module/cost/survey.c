// SPDX-License-Identifier: GPL-2.0
/*
 * What a probe would become on each instruction of a function, by trial: arm
 * one, see what the kernel has decided for it, and disarm it again.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "arch/kprobe.h"
#include "cost/experiments.h"
#include "lib/error.h"
#include "probe/site/namesake.h"
#include "probe/site/site.h"

#define BATCH		64
#define HOPELESS	64	/* bytes; if all are refused, so is the whole function */

/**
 * struct survey - a survey under way
 * @found: the result so far
 * @function: the function
 * @why: why the latest probe was refused
 * @used: how many of @probes are registered; they are disarmed
 * @probes: kept until a batch can share the grace period of their removal
 * @list: the same, as unregister_kprobes() wants them
 */
struct survey {
	struct tt_survey *found;
	struct tt_symbol function;
	const char *why;
	unsigned int used;
	struct kprobe probes[BATCH];
	struct kprobe *list[BATCH];
};

static void flush(struct survey *s)
{
	unregister_kprobes(s->list, s->used);
	s->used = 0;
}

/* Arm a probe in the batch's next place. Either way, @kp shows where it was to go. */
static int arm(struct survey *s, const char *symbol, unsigned long offset, struct kprobe **kp)
{
	struct tt_site site = { .symbol = symbol, .offset = offset };
	int err;

	if (s->used == BATCH)
		flush(s);
	*kp = memset(&s->probes[s->used], 0, sizeof(**kp));
	err = tt_site_register(*kp, &site);
	s->why = site.why;
	if (!err)
		s->list[s->used++] = *kp;
	return err;
}

/*
 * ppc64 may have only eight detours, and a disarmed probe keeps its own. So a
 * trap that has no other reason may be the fault of the batch.
 */
static bool crowded_out(const struct survey *s, const struct tt_insn *insn)
{
	if (!tt_arch_text.few_detours || insn->mechanism != TT_MECH_TRAP || s->used == 1 ||
	    s->function.module)
		return false;
	return insn->kind == TT_INSN_PLAIN || (insn->target && insn->kind != TT_INSN_CONDITIONAL);
}

static struct tt_insn decode(const struct kprobe *kp)
{
	/* An ftrace site is as long as a branch, and a probe on it keeps no copy of it. */
	struct tt_insn insn = { .size = tt_arch_text.branch_bytes };

	insn.mechanism = tt_site_outlook(kp);
	if (!(kp->flags & KPROBE_FLAG_FTRACE))
		tt_arch_decode(kp, &insn);
	return insn;
}

/* Add the instruction at @offset. Returns its size, 0 if it is refused, or an error. */
static int try_offset(struct survey *s, unsigned long offset)
{
	struct tt_insn insn;
	struct kprobe *kp;
	int err;

	for (;;) {
		err = arm(s, NULL, s->function.start + offset, &kp);
		if (err == -EINVAL || err == -EILSEQ)
			return 0;
		if (err)
			return tt_refuse(err, "%pS: %s", (void *)s->function.start + offset, s->why);

		insn = decode(kp);
		err = tt_site_disarm(kp);
		if (err)
			return err;
		if (!crowded_out(s, &insn))
			break;
		flush(s);
	}

	if (insn.mechanism == TT_MECH_NONE)
		return tt_refuse(-ENODEV, TT_DISARMED);
	/* x86 moves a probe off an endbr64. */
	if ((unsigned long)kp->addr != s->function.start + offset)
		return 0;
	insn.shared = tt_site_mechanism(kp) != TT_MECH_NONE;
	insn.offset = offset;
	s->found->insns[s->found->count++] = insn;
	return insn.size;
}

static int try_all(struct survey *s)
{
	unsigned long offset = 0;
	bool boundary = true, any = false;

	while (offset < s->function.size && (any || offset < HOPELESS)) {
		int size;

		if (signal_pending(current))
			return -EINTR;
		cond_resched();
		size = try_offset(s, offset);
		if (size < 0)
			return size;
		if (!size && boundary)
			s->found->insns[s->found->count++].offset = offset;
		/* On x86, the length of a refused instruction shows only by trying each byte. */
		boundary = size || sizeof(kprobe_opcode_t) > 1;
		offset += size ?: sizeof(kprobe_opcode_t);
		any |= size;
	}
	return any ? 0 : tt_refuse(-EINVAL, "%ps: %s", (void *)s->function.start, s->why);
}

/* Find the function, and begin the result. */
static int locate(struct survey *s, const char *symbol, u64 offset)
{
	/* As perf probe writes a site, the offset is what finds the function. */
	bool from_text = tt_is_text_base(symbol);
	const struct tt_symbol *f = &s->function;
	unsigned long site;
	struct kprobe *kp;
	int err;

	/* The kernel may refuse this one instruction, and allow its neighbours. */
	err = arm(s, symbol, from_text ? offset : 0, &kp) ?: tt_site_disarm(kp);
	site = (unsigned long)kp->addr;
	if (err == -ENOENT && tt_find_clone(symbol, s->function.name, sizeof(f->name)))
		return tt_refuse(err, "%s: no such symbol; the compiler has renamed it %s", symbol,
				 f->name);
	if (err && (!site || (err != -EINVAL && err != -EILSEQ)))
		return tt_refuse(err, "%s: %s", symbol, s->why);
	flush(s);

	if (!tt_symbol_at(site, &s->function))
		return tt_refuse(-ENOENT, "%s: not in a function", symbol);
	if (f->size > TT_MAX_FUNCTION)
		return tt_refuse(-E2BIG, "%s: longer than the limit of %d bytes", symbol,
				 TT_MAX_FUNCTION);

	s->found = kvzalloc(struct_size(s->found, insns, f->size), GFP_KERNEL);
	if (!s->found)
		return tt_refuse(-ENOMEM, "%s: out of memory", symbol);
	*s->found = (struct tt_survey){
		.start = f->start,
		.size = f->size,
		.local_entry = tt_arch_local_entry(f->start),
		.entry = from_text ? tt_arch_local_entry(f->start) : site - f->start,
		.site = offset && !from_text ? offset : site - f->start,
		.detour = tt_arch_text.detour,
		.branch_bytes = tt_arch_text.branch_bytes,
		.optprobes = IS_ENABLED(CONFIG_OPTPROBES),
	};
	scnprintf(s->found->name, sizeof(s->found->name), "%s%s%s", f->module ?: "",
		  f->module ? ":" : "", f->name);
	return 0;
}

int tt_survey(const char *symbol, u64 offset, struct tt_survey **found)
{
	struct survey *s = kvzalloc(sizeof(*s), GFP_KERNEL);
	int err;

	if (!s)
		return tt_refuse(-ENOMEM, "%s: out of memory", symbol);
	err = locate(s, symbol, offset) ?: try_all(s);
	flush(s);
	*found = s->found;
	kvfree(s);
	return err;
}
