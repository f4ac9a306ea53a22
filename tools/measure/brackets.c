// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing the brackets for a site. The instructions suggest candidates, and
 * the module tries them on the running kernel.
 *
 * The closer a bracket is, the less noise it takes in. But one that can be a
 * branch comes first: it follows the sysctl, so that each mechanism is measured
 * between two of its own kind, and neither finds the caches warmed by the other.
 */
#include "measure/brackets.h"

#define REACH		8	/* instructions from the site, in each direction */
#define MAX_CANDIDATES	6
#define BYPASS_SHARE	10	/* one pass in so many may bypass the site, as when interrupted */

/* A candidate that must first be found at run time. No code has this address. */
#define IN_CALLER	1

struct candidates {
	u64 address[MAX_CANDIDATES];
	size_t count;
};

static void suggest(struct candidates *c, u64 address)
{
	for (size_t i = 0; i < c->count; i++) {
		if (c->address[i] == address)
			return;
	}
	if (address && c->count < MAX_CANDIDATES)
		c->address[c->count++] = address;
}

/* Does the next instruction, at least sometimes, run straight after this one? */
static bool falls_through(const struct tt_insn *insn)
{
	return insn->kind != TT_INSN_CALL && insn->kind != TT_INSN_JUMP &&
	       insn->kind != TT_INSN_RETURN;
}

static struct candidates suggest_opens(const struct tt_survey *f, const struct tt_insn *site)
{
	const struct tt_insn *first = site, *insn;
	struct candidates c = {};

	while (first > f->insns && first[-1].offset >= f->entry && site - first < REACH &&
	       falls_through(first - 1))
		first--;

	for (insn = site; insn > first && !c.count; insn--) {
		if (insn[-1].mechanism == TT_MECH_BRANCH &&
		    insn[-1].offset + f->branch_bytes <= site->offset)
			suggest(&c, f->start + insn[-1].offset);
	}
	for (insn = site; insn > first && insn[-1].mechanism == TT_MECH_NONE;)
		insn--;
	if (insn > first)
		suggest(&c, f->start + insn[-1].offset);
	else if (first == f->insns || first->offset <= f->entry)
		suggest(&c, IN_CALLER);
	else if (first[-1].kind == TT_INSN_CALL)	/* with the whole callee as noise */
		suggest(&c, f->start + first[-1].offset);

	for (insn = f->insns; insn < f->insns + f->count; insn++) {
		if (insn->target >= f->start + first->offset &&
		    insn->target <= f->start + site->offset)
			suggest(&c, f->start + insn->offset);
	}
	return c;
}

static struct candidates suggest_closes(const struct tt_survey *f, const struct tt_insn *site)
{
	/* A probe within the site's branch would make it a trap. */
	u64 clear = site->offset + (site->mechanism == TT_MECH_BRANCH ? f->branch_bytes : 1);
	const struct tt_insn *end = f->insns + f->count, *closest = NULL;
	struct candidates c = {};

	if (site->kind == TT_INSN_CALL || site->kind == TT_INSN_JUMP)
		suggest(&c, site->target);
	for (const struct tt_insn *insn = site + 1; insn < end && insn - site <= REACH; insn++) {
		if (!falls_through(insn - 1) && (insn[-1].kind != TT_INSN_CALL || closest))
			break;
		if (insn->offset < clear || insn->mechanism == TT_MECH_NONE)
			continue;
		closest = closest ?: insn;
		if (insn->mechanism == TT_MECH_BRANCH) {
			suggest(&c, f->start + insn->offset);
			break;
		}
	}
	if (closest)
		suggest(&c, f->start + closest->offset);
	if (site->kind == TT_INSN_CONDITIONAL)
		suggest(&c, site->target);

	/* A jump out of the function ends by returning to its caller. */
	if (site->kind == TT_INSN_RETURN || jumps_out(f, site))
		suggest(&c, IN_CALLER);
	return c;
}

static int fail_never_hit(const struct tt_survey *f)
{
	return fail("nothing ran %s+0x%llx for 10 seconds; after \"--\", give a command that makes the kernel run it",
		    f->name, f->site);
}

int brackets_find(struct measurement *m, const struct tt_survey *f, struct tt_experiment *how)
{
	const struct tt_insn *site = insn_at(f, f->site);
	struct candidates opens = suggest_opens(f, site), closes = suggest_closes(f, site);
	struct tt_round *caller = NULL, *round;
	const char *refusal = NULL;

	*how = (struct tt_experiment){ .site = f->start + f->site, .passes = 50, .ms = 20 };
	for (size_t i = 0; i < opens.count * closes.count; i++) {
		u64 open = opens.address[i / closes.count];
		u64 close = closes.address[i % closes.count];

		if (open == IN_CALLER || close == IN_CALLER) {
			caller = caller ?: measurement_round(m, TT_FIND_CALLER, *how);
			if (!caller || !caller->back)
				return caller ? fail_never_hit(f) : measurement_fail(m);
		}
		how->open = open == IN_CALLER ? caller->call : open;
		how->close = close == IN_CALLER ? caller->back : close;
		round = how->open ? measurement_round(m, TT_TRY_BRACKETS, *how) : NULL;
		if (!how->open)
			refusal = "its commonest caller allows no probe on the call";
		else if (!round && m->refusal)
			refusal = m->refusal;
		else if (!round || !round->hits)
			return round ? fail_never_hit(f) : -1;
		else if (round->count[true] && round->bypassed * BYPASS_SHARE <= round->count[true])
			return 0;
	}
	fail("found no two places for probes that enclose %s+0x%llx on the paths that run; try an instruction nearby",
	     f->name, f->site);
	return refusal ? fail("one place was refused: %s", refusal) : -1;
}
