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

#include "brackets.h"
#include "module.h"
#include "process.h"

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

	if (site->kind != CONDITIONAL)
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
	suggest(&c, site->target);

	/* A jump out of the function ends by returning to its caller. */
	if (site->kind == RETURN || (site->kind == JUMP && site->target - f->start >= f->size))
		suggest(&c, IN_CALLER);
	return c;
}

const char *watch(struct brackets b, uint64_t site, struct effort effort)
{
	static char words[128];

	snprintf(words, sizeof(words), "%" PRIx64 " %" PRIx64 " %" PRIx64 " %u %u %d", b.open, site,
		 b.close, effort.passes, effort.ms, workload_group());
	return words;
}

static _Noreturn void never_hit(const struct function *f, const struct insn *site)
{
	die("nothing ran %s+0x%" PRIx64 " for 10 seconds; after \"--\", give a command that makes the kernel run it",
	    f->name, site->offset);
}

/* The call that most often leads to @site, and where that returns to. */
static struct brackets find_caller(const struct function *f, const struct insn *site)
{
	struct brackets b = {};
	char *reply = measure("caller %s", watch(b, f->start + site->offset, SCOUTING));

	if (sscanf(reply, "caller %" SCNx64 " %" SCNx64, &b.open, &b.close) != 2 || !b.close)
		never_hit(f, site);
	free(reply);
	return b;
}

static bool encloses(const struct function *f, const struct insn *site, struct brackets b)
{
	unsigned long hits, through, astray;
	char *reply;

	if (!b.open)
		return false;
	reply = try_measure("scout %s", watch(b, f->start + site->offset, SCOUTING));
	if (!reply)
		return false;
	if (sscanf(reply, "hits %lu through %lu astray %lu", &hits, &through, &astray) != 3 || !hits)
		never_hit(f, site);
	free(reply);
	return through && astray * ASTRAY_SHARE <= through;
}

struct brackets find_brackets(const struct function *f, const struct insn *site)
{
	struct candidates opens = suggest_opens(f, site), closes = suggest_closes(f, site);
	struct brackets caller = {};
	size_t i, j;

	for (i = 0; i < opens.count; i++) {
		for (j = 0; j < closes.count; j++) {
			struct brackets b = { opens.address[i], closes.address[j] };

			if ((b.open == IN_CALLER || b.close == IN_CALLER) && !caller.close)
				caller = find_caller(f, site);
			if (b.open == IN_CALLER)
				b.open = caller.open;
			if (b.close == IN_CALLER)
				b.close = caller.close;
			if (encloses(f, site, b))
				return b;
		}
	}
	die("found no two places for probes that enclose %s+0x%" PRIx64 " on the paths that run; try an instruction nearby",
	    f->name, site->offset);
}
