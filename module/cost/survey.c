// SPDX-License-Identifier: GPL-2.0
/*
 * What a probe would become on each instruction of a function, by trial: arm
 * one, see what the kernel has decided for it, and disarm it again.
 *
 * The reply is
 *
 *	function START SIZE SITE ENTRY MODULE NAME
 *	insn OFFSET MECHANISM KIND TARGET SHARED
 *
 * SITE is where the kernel puts a probe on the symbol and offset that were
 * asked for. ENTRY is the offset at which local calls enter, and MODULE is "-" in
 * the kernel proper. KIND and TARGET are as in &struct tt_insn.
 * SHARED is 1 if somebody else has a probe there.
 */
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "arch/kprobe.h"
#include "cost/reply.h"
#include "cost/survey.h"
#include "lib/error.h"
#include "probe/site/namesake.h"
#include "probe/site/site.h"

#define MAX_FUNCTION	SZ_64K
#define BATCH		64
#define HOPELESS	64	/* bytes; if all are refused, so is the whole function */

/**
 * struct survey - a survey under way
 * @function: the function
 * @why: why the latest probe was refused
 * @used: how many of @probes are registered; they are disarmed
 * @probes: kept until a batch can share the grace period of their removal
 * @list: the same, as unregister_kprobes() wants them
 */
struct survey {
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
static bool crowded_out(const struct survey *s, enum tt_mechanism mechanism,
			const struct tt_insn *insn)
{
	if (!tt_arch_text.few_detours || mechanism != TT_MECH_TRAP || s->used == 1 ||
	    s->function.module)
		return false;
	return !strcmp(insn->kind, "plain") || (insn->target && strcmp(insn->kind, "conditional"));
}

static struct tt_insn decode(const struct kprobe *kp)
{
	/* An ftrace site is as long as a branch, and a probe on it keeps no copy of it. */
	struct tt_insn insn = { .size = tt_arch_text.branch_bytes, .kind = "plain" };

	if (!(kp->flags & KPROBE_FLAG_FTRACE))
		tt_arch_decode(kp, &insn);
	return insn;
}

/* Reply for the instruction at @offset. Returns its size, 0 if it is refused, or an error. */
static int try_offset(struct survey *s, unsigned long offset)
{
	enum tt_mechanism mechanism;
	struct tt_insn insn;
	struct kprobe *kp;
	int err;

	for (;;) {
		err = arm(s, NULL, s->function.start + offset, &kp);
		if (err == -EINVAL || err == -EILSEQ)
			return 0;
		if (err)
			return tt_refuse(err, "%pS: %s", (void *)s->function.start + offset, s->why);

		mechanism = tt_site_outlook(kp);
		insn = decode(kp);
		err = tt_site_disarm(kp);
		if (err)
			return err;
		if (!crowded_out(s, mechanism, &insn))
			break;
		flush(s);
	}

	if (mechanism == TT_MECH_NONE)
		return tt_refuse(-ENODEV, TT_DISARMED);
	/* x86 moves a probe off an endbr64. */
	if ((unsigned long)kp->addr != s->function.start + offset)
		return 0;
	tt_reply("insn %lx %s %s %lx %d\n", offset, tt_mechanism_name(mechanism), insn.kind,
		 insn.target, tt_site_mechanism(kp) != TT_MECH_NONE);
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
			tt_reply("insn %lx none plain 0 0\n", offset);
		/* On x86, the length of a refused instruction shows only by trying each byte. */
		boundary = size || sizeof(kprobe_opcode_t) > 1;
		offset += size ?: sizeof(kprobe_opcode_t);
		any |= size;
	}
	return any ? 0 : tt_refuse(-EINVAL, "%ps: %s", (void *)s->function.start, s->why);
}

/* Find the function, and begin the reply. */
static int locate(struct survey *s, const char *symbol, unsigned long offset)
{
	const struct tt_symbol *f = &s->function;
	unsigned long site;
	struct kprobe *kp;
	int err;

	/* The kernel may refuse this one instruction, and allow its neighbours. */
	err = arm(s, symbol, offset, &kp) ?: tt_site_disarm(kp);
	site = (unsigned long)kp->addr;
	if (err == -ENOENT && tt_find_clone(symbol, s->function.name, sizeof(f->name)))
		return tt_refuse(err, "%s: no such symbol; the compiler has renamed it %s", symbol,
				 f->name);
	if (err && (!site || (err != -EINVAL && err != -EILSEQ)))
		return tt_refuse(err, "%s: %s", symbol, s->why);
	flush(s);

	if (!tt_symbol_at(site, &s->function))
		return tt_refuse(-ENOENT, "%s: not in a function", symbol);
	if (f->size > MAX_FUNCTION)
		return tt_refuse(-E2BIG, "%s: longer than the limit of %d bytes", symbol, MAX_FUNCTION);

	err = tt_reply_reserve(f->size / sizeof(kprobe_opcode_t) + 2);
	if (err)
		return err;
	tt_reply("function %lx %lx %lx %x %s %s\n", f->start, f->size, site,
		 tt_arch_local_entry(f->start), f->module ?: "-", f->name);
	return 0;
}

int tt_survey(const char *symbol, unsigned long offset)
{
	struct survey *s = kvzalloc(sizeof(*s), GFP_KERNEL);
	int err;

	if (!s)
		return tt_refuse(-ENOMEM, "%s: out of memory", symbol);
	err = locate(s, symbol, offset) ?: try_all(s);
	flush(s);
	kvfree(s);
	return err;
}
