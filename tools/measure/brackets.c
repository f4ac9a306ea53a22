// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing the brackets for a site. The instructions suggest candidates, and
 * the module tries them on the running kernel.
 *
 * The closer a bracket is, the less noise it takes in. But one that can be a
 * branch comes first: it follows the sysctl, so that each mechanism is measured
 * between two of its own kind, and neither finds the caches warmed by the other.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure/brackets.h"

#define REACH		8	/* instructions from the site, in each direction */
#define MAX_CANDIDATES	6
#define SCOUTING	((struct effort){ .passes = 50, .ms = 20 })
#define ASTRAY_SHARE	10	/* one pass in so many may miss the site, as when interrupted */

/* A candidate that must first be found at run time. No code has this address. */
#define IN_CALLER	1

struct candidates {
	uint64_t address[MAX_CANDIDATES];
	size_t count;
};

static void suggest(struct candidates *c, uint64_t address)
{
	size_t i;

	for (i = 0; i < c->count; i++) {
		if (c->address[i] == address)
			return;
	}
	if (address && c->count < MAX_CANDIDATES)
		c->address[c->count++] = address;
}

/* Does the next instruction, at least sometimes, run straight after this one? */
static bool falls_through(const struct insn *insn)
{
	return insn->kind != CALL && insn->kind != JUMP && insn->kind != RETURN;
}

static struct candidates suggest_opens(const struct function *f, const struct insn *site)
{
	const struct insn *first = site, *insn;
	struct candidates c = {};

	while (first > f->insns && first[-1].offset >= f->entry && site - first < REACH &&
	       falls_through(first - 1))
		first--;

	for (insn = site; insn > first && !c.count; insn--) {
		if (insn[-1].mechanism == BRANCH && insn[-1].offset + branch_bytes(f) <= site->offset)
			suggest(&c, f->start + insn[-1].offset);
	}
	for (insn = site; insn > first && insn[-1].mechanism == NONE;)
		insn--;
	if (insn > first)
		suggest(&c, f->start + insn[-1].offset);
	else if (first == f->insns || first->offset <= f->entry)
		suggest(&c, IN_CALLER);
	else if (first[-1].kind == CALL)	/* with the whole callee as noise */
		suggest(&c, f->start + first[-1].offset);

	for (insn = f->insns; insn < f->insns + f->count; insn++) {
		if (insn->target >= f->start + first->offset &&
		    insn->target <= f->start + site->offset)
			suggest(&c, f->start + insn->offset);
	}
	return c;
}

static struct candidates suggest_closes(const struct function *f, const struct insn *site)
{
	/* A probe within the site's branch would make it a trap. */
	uint64_t clear = site->offset + (site->mechanism == BRANCH ? branch_bytes(f) : 1);
	const struct insn *end = f->insns + f->count, *insn, *closest = NULL;
	struct candidates c = {};

	if (site->kind == CALL || site->kind == JUMP)
		suggest(&c, site->target);
	for (insn = site + 1; insn < end && insn - site <= REACH; insn++) {
		if (!falls_through(insn - 1) && (insn[-1].kind != CALL || closest))
			break;
		if (insn->offset < clear || insn->mechanism == NONE)
			continue;
		closest = closest ?: insn;
		if (insn->mechanism == BRANCH) {
			suggest(&c, f->start + insn->offset);
			break;
		}
	}
	if (closest)
		suggest(&c, f->start + closest->offset);
	if (site->kind == CONDITIONAL)
		suggest(&c, site->target);

	/* A jump out of the function ends by returning to its caller. */
	if (site->kind == RETURN || (site->kind == JUMP && site->target - f->start >= f->size))
		suggest(&c, IN_CALLER);
	return c;
}

char *brackets_watch(struct meter *m, const char *command, struct brackets b, uint64_t site,
		     struct effort effort)
{
	return meter_ask(m, "%s %" PRIx64 " %" PRIx64 " %" PRIx64 " %u %u %d", command, b.open, site,
			 b.close, effort.passes, effort.ms, m->workload.runner.pid);
}

/**
 * struct search - the search for a site's brackets
 * @meter: tries the candidates
 * @f: the site's function
 * @site: the site
 * @caller: the call that most often leads to the site, and where that call returns to
 * @refusal: why the module last refused a candidate, or NULL
 */
struct search {
	struct meter *meter;
	const struct function *f;
	const struct insn *site;
	struct brackets caller;
	const char *refusal;
};

static char *ask(struct search *s, const char *command, struct brackets b)
{
	return brackets_watch(s->meter, command, b, s->f->start + s->site->offset, SCOUTING);
}

static int fail_never_hit(const struct search *s)
{
	return fail("nothing ran %s+0x%" PRIx64 " for 10 seconds; after \"--\", give a command that makes the kernel run it",
		    s->f->name, s->site->offset);
}

static int find_caller(struct search *s)
{
	char *reply = ask(s, "caller", s->caller);
	int fields;

	if (!reply)
		return meter_fail(s->meter);
	fields = sscanf(reply, "caller %" SCNx64 " %" SCNx64, &s->caller.open, &s->caller.close);
	free(reply);
	return fields == 2 && s->caller.close ? 0 : fail_never_hit(s);
}

/* Returns 1 if the brackets enclose the site, 0 if they do not or are refused, or -1. */
static int try_brackets(struct search *s, struct brackets *b)
{
	unsigned long hits, through, astray;
	char *reply;
	int fields;

	if ((b->open == IN_CALLER || b->close == IN_CALLER) && !s->caller.close && find_caller(s))
		return -1;
	if (b->open == IN_CALLER)
		b->open = s->caller.open;
	if (b->close == IN_CALLER)
		b->close = s->caller.close;
	if (!b->open) {
		s->refusal = "its commonest caller allows no probe on the call";
		return 0;
	}

	reply = ask(s, "scout", *b);
	if (!reply) {
		s->refusal = s->meter->refusal;
		return s->refusal ? 0 : -1;
	}
	fields = sscanf(reply, "hits %lu through %lu astray %lu", &hits, &through, &astray);
	free(reply);
	if (fields != 3 || !hits)
		return fail_never_hit(s);
	return through && astray * ASTRAY_SHARE <= through;
}

int brackets_find(struct meter *m, const struct function *f, const struct insn *site,
		  struct brackets *found)
{
	struct candidates opens = suggest_opens(f, site), closes = suggest_closes(f, site);
	struct search s = { .meter = m, .f = f, .site = site };
	size_t i, j;
	int outcome;

	for (i = 0; i < opens.count; i++) {
		for (j = 0; j < closes.count; j++) {
			*found = (struct brackets){ opens.address[i], closes.address[j] };
			outcome = try_brackets(&s, found);
			if (outcome)
				return outcome < 0 ? -1 : 0;
		}
	}
	fail("found no two places for probes that enclose %s+0x%" PRIx64 " on the paths that run; try an instruction nearby",
	     f->name, site->offset);
	return s.refusal ? fail("one place was refused: %s", s.refusal) : -1;
}
