// SPDX-License-Identifier: GPL-2.0
/*
 * Each definition gets at most one message for each kind of trouble. For a
 * glob the message counts the functions and names the first few, the worst
 * first. Most functions of a wide glob have no hit, and a list of hundreds
 * would hide the few that have missed some.
 */
#include "common/parse/def.h"
#include "program/program.h"
#include "record/summary.h"

#define MAX_NAMED	10

enum trouble { NO_HIT, MISSED, UNFINISHED };

/* A probe that has a trouble, and how many hits or calls that concerns. */
struct finding {
	const struct tt_probe_report *probe;
	u64 amount;
};

static u64 amount_of(const struct tt_probe_report *probe, enum trouble trouble)
{
	if (trouble == NO_HIT)
		return !probe->hits && !probe->missed && !probe->unfinished;
	return trouble == MISSED ? probe->missed : probe->unfinished;
}

static int worst_first(const void *a, const void *b)
{
	const struct finding *x = a, *y = b;

	if (x->amount != y->amount)
		return x->amount < y->amount ? 1 : -1;
	return strcmp(x->probe->site, y->probe->site);
}

static const char *why_no_hit(const struct probe_set *set, const struct tt_probe_report *probe)
{
	const struct definition *d = &set->definition;

	if (probe->state == TT_PROBE_GONE)
		return "the module was unloaded";
	if (probe->state == TT_PROBE_OFF)
		return "the kernel has disarmed the probe";
	if (d->is_tracepoint)
		return "the kernel did not get there";
	if (definition_is_glob(d))
		return "they were not called, or the compiler has inlined the calls";
	if (set->warned)
		return "see the warning above";
	if (d->offset)
		return "the function was not called, or took a path without this instruction";
	return "the function was not called, or the compiler has inlined the calls";
}

static char *why_missed(const struct definition *d)
{
	static const char nested[] = "while a probe's handler was running on the same CPU";
	unsigned int each = d->maxactive ?: TT_PROBE_MAX_ACTIVE;

	if (d->path)
		return draft("%s", PROGRAM_WHY_MISSED);
	if (d->origin == FROM_UNDER)
		return draft("too many calls were under way at once, or they came %s", nested);
	if (!d->is_return)
		return draft("they came %s; leave out the functions that handlers or interrupts call",
			     nested);
	if (d->maxactive == TT_PROBE_MAX_ACTIVE)
		return draft("more than %d calls were under way at once, or they came %s",
			     TT_PROBE_MAX_ACTIVE, nested);
	return draft("more calls were under way at once than MAXACTIVE, which r%u: would raise, or they came %s",
		     min_t(unsigned int, 8 * each, TT_PROBE_MAX_ACTIVE), nested);
}

/* " in 2 of 9 functions (f 7, g 1)" */
static char *list_functions(const struct probe_set *set, const struct finding *found, size_t count,
			    bool amounts)
{
	char *text = format(" in %zu of %zu %s%s (", count, set->count,
			    definition_noun(&set->definition), plural(set->count));
	size_t i;

	for (i = 0; i < count && i < MAX_NAMED; i++) {
		extend(&text, "%s%s", i ? ", " : "", found[i].probe->site);
		if (amounts)
			extend(&text, " %llu", found[i].amount);
	}
	if (i < count)
		extend(&text, " and %zu more", count - i);
	extend(&text, ")");
	return text;
}

static void summarize(const struct probe_set *set, const struct report *report,
		      enum trouble trouble, bool is_scoped)
{
	const struct definition *d = &set->definition;
	struct finding *found = NULL;
	char *where = NULL;
	size_t count = 0;
	u64 total = 0;

	/* An event that did not happen is no sign of a mistake. */
	if (trouble == NO_HIT && d->origin != FROM_PROBE && d->origin != FROM_UNDER)
		return;
	for (size_t i = set->first; i < set->first + set->count && i < report->probe_count; i++) {
		struct finding finding = { report->probes[i], amount_of(report->probes[i], trouble) };

		if (finding.amount)
			APPEND(found, count) = finding;
		total += finding.amount;
	}
	if (!count)
		return;
	qsort(found, count, sizeof(*found), worst_first);
	if (definition_is_glob(d))
		where = list_functions(set, found, count, trouble != NO_HIT);

	switch (trouble) {
	case NO_HIT:
		note("%s had no hit%s%s: %s", d->label, where ?: "", is_scoped ? " within the scope" : "",
		     why_no_hit(set, found->probe));
		break;
	case MISSED:
		note("%s missed %llu hit%s%s: %s", d->label, total, plural(total),
		     where ?: "", why_missed(d));
		break;
	case UNFINISHED:
		note("%s left %llu call%s unfinished%s: a call that is still running, or never returns, has no event; p: records entries",
		     d->label, total, plural(total), where ?: "");
		break;
	}
	free(where);
	free(found);
}

void summarize_probes(const struct probes *p, const struct report *report, bool is_scoped)
{
	for (enum trouble trouble = NO_HIT; trouble <= UNFINISHED; trouble++) {
		for (size_t i = 0; i < p->count; i++)
			summarize(&p->sets[i], report, trouble, is_scoped);
	}
	if (report->whole.too_deep)
		note("--under left out %llu call%s more than %u deep; --depth raises that",
		     report->whole.too_deep, plural(report->whole.too_deep), p->under.depth);
}

void summarize_counts(const struct report *report, const struct saved *saved)
{
	const struct tt_counts *n = &report->whole.counts;
	bool whole = !saved->is_in_doubt && !saved->gaps_size && !n->overwritten && !n->trimmed &&
		     !n->torn && !n->missed;

	/* A trace that was emptied meanwhile counts only the later misses. */
	for (size_t i = 0; i < report->probe_count; i++)
		whole &= !report->probes[i]->missed;

	note("saved %llu event%s to %s%s", n->shown, plural(n->shown), saved->name,
	     whole ? "; none was lost" : "");
	if (*report->whole.kernel_report)
		note("the kernel's report that froze it was of the kind %s", report->whole.kernel_report);
	if (n->shown == 1 && saved->has_mark)
		note("that event is only the mark \"%s\", which ends a recording", FREEZE_MARK);
	if (n->overwritten || n->trimmed)
		note("lost %s: %llu overwritten, %llu trimmed; use %s-b with more than %llu slots",
		     saved->is_stream ? "events before they were drained" : "the oldest events",
		     n->overwritten, n->trimmed, saved->is_stream ? "" : "--stream, or ", report->whole.slots);
	if (n->torn)
		note("lost %llu event%s that %s torn", n->torn, plural(n->torn),
		     n->torn == 1 ? "was" : "were");
	if (n->missed)
		note("lost %llu probe hit%s that the kernel missed", n->missed,
		     plural(n->missed));
	if (n->dropped && !report->whole.others.paused && !report->whole.own_dropped)
		note("ignored %llu event%s that came during a freeze, before or after this trace",
		     n->dropped, plural(n->dropped));
}

void summarize_gaps(const struct saved *saved)
{
	for (size_t at = 0; saved->gaps && at < saved->gaps_size; at += strlen(saved->gaps + at) + 1)
		note("the trace is incomplete: %s", saved->gaps + at);
}
