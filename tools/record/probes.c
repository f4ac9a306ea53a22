// SPDX-License-Identifier: GPL-2.0
/*
 * A write of probes costs the kernel tens of milliseconds, however few they
 * are, and may use up one of a few fprobes. So the definitions share their
 * writes, and tt works out afterwards which one each line of the report is about.
 */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "memory.h"
#include "module.h"
#include "probe/parse/def.h"
#include "probe/parse/scan.h"
#include "process.h"
#include "record/events.h"
#include "record/expand.h"
#include "record/probes.h"

#define WRITE_MAX	(1 << 20)	/* the module takes no more at once */

/* Slow probes in one write. Only a fatal signal interrupts a write, so Ctrl-C waits for these. */
#define SLOW_MAX	128

#define QUOTE		", in: "	/* in a refusal, before the start of the line */

static int check_count(const struct definitions *list)
{
	size_t total = 0, i;

	for (i = 0; i < list->count; i++) {
		const struct definition *d = &list->all[i];

		if (d->count > TT_PROBE_MAX)
			return fail("%s matches %zu functions, and the limit is %d probes; narrow the glob",
				    d->label, d->count, TT_PROBE_MAX);
		total += d->count;
	}
	if (total > TT_PROBE_MAX)
		return fail("the -p options match %zu functions in all, and the limit is %d probes; narrow a glob",
			    total, TT_PROBE_MAX);
	return 0;
}

int probes_prepare(struct probes *p, const struct options *options)
{
	struct kernel kernel = RUNNING_KERNEL;
	struct definitions list = {};
	size_t i;

	*p = (struct probes){};
	memory_restrain();
	if (events_expand(&list, options->events, options->event_count, &kernel))
		return -1;
	for (i = 0; i < options->definition_count; i++) {
		char *text = options->definitions[i];

		/* Only a tracepoint needs no kprobes, nor the list of symbols that comes with them. */
		if ((text[strspn(text, TT_BLANKS)] != 't' && module_check_kprobes()) ||
		    expand_probe(&APPEND(list.all, list.count), text, &kernel))
			return -1;
	}
	if (check_count(&list))
		return -1;

	for (i = 0; i < list.count; i++)
		APPEND(p->sets, p->count) = (struct probe_set){ .definition = list.all[i] };
	free(list.all);
	memory_release();
	return 0;
}

bool probes_have_whole(const struct probes *p)
{
	size_t i;

	for (i = 0; i < p->count; i++) {
		if (p->sets[i].definition.is_whole)
			return true;
	}
	return false;
}

/**
 * struct batch - some definitions on their way to the module
 * @recording: where they go
 * @sets: the first of them
 * @end: after the last
 * @group: the group of their probes
 * @text: the commands of the next write, with room for WRITE_MAX bytes
 * @len: the length of @text
 * @slow: how many of those commands add a probe that the kernel attaches on its own
 * @added: lines that have been written, or are in @text
 * @total: lines in all
 */
struct batch {
	struct recording *recording;
	struct probe_set *sets;
	struct probe_set *end;
	char *group;
	char *text;
	size_t len;
	size_t slow;
	size_t added;
	size_t total;
};

static bool quotes(const char *refusal, const char *line)
{
	const char *quote = strstr(refusal, QUOTE);
	size_t len, i;

	if (!quote)
		return false;
	quote += strlen(QUOTE);
	len = strlen(quote);
	if (len > 3 && !strcmp(quote + len - 3, "..."))
		len -= 3;
	/* The module shows a tab as a blank. */
	for (i = 0; i < len; i++) {
		if (quote[i] != (line[i] == '\t' ? ' ' : line[i]))
			return false;
	}
	return true;
}

/* A refusal is "column N: REASON, in: LINE", where LINE is tt's and not what the user typed. */
static char *reason_of(const char *refusal, size_t *column)
{
	const char *quote = strstr(refusal, QUOTE);
	int start = 0;

	*column = 0;
	if (!quote || sscanf(refusal, "column %zu: %n", column, &start) != 1)
		return format("%s", refusal);
	return format("%.*s", (int)(quote - refusal) - start, refusal + start);
}

/* The user's column for @column of @line; or 0, unless that is in clauses that tt left as typed. */
static size_t typed_column(const struct definition *d, const char *line, size_t column)
{
	size_t rest = strlen(line) + 1 - column, len;

	if (d->origin != FROM_PROBE || !column)
		return 0;
	len = strlen(d->text);
	if (rest >= strlen(d->clauses) || rest > len || strcmp(line + column - 1, d->text + len - rest))
		return 0;
	return len - rest + 1;
}

static int blame_site(const struct definition *d, const char *reason)
{
	struct symbols symbols = { .path = SYMBOLS_FILE };
	bool unknown = starts_with(reason, "no such ");

	if (check_module(d, &symbols) || (unknown && symbols_load(&symbols)))
		return -1;
	return fail("%s: %s%s", d->label, reason, unknown ? hint_at_symbol(d, &symbols) : "");
}

static int blame(const struct batch *b, const char *refusal)
{
	const struct probe_set *set;
	size_t column, i;
	char *reason = reason_of(refusal, &column);

	for (set = b->sets; set < b->end; set++) {
		const struct definition *d = &set->definition;

		for (i = 0; i < d->count; i++) {
			char *line = definition_line(d, i, b->group);

			if (!quotes(refusal, line)) {
				free(line);
				continue;
			}
			column = typed_column(d, line, column);
			free(line);
			if (column)
				return fail("%s: column %zu: %s", d->label, column, reason);
			if (definition_is_glob(d))
				return fail("%s: %s: %s", d->label, d->lines[i].site, reason);
			return blame_site(d, reason);
		}
	}
	return fail("cannot set the probes: %s", reason);
}

static int flush(struct batch *b)
{
	const char *refusal = recording_send(b->recording, "%.*s", (int)b->len, b->text);

	b->len = 0;
	b->slow = 0;
	if (refusal || stop_signal || b->added >= b->total) {
		progress_end();
		return stop_signal ? -1 : refusal ? blame(b, refusal) : 0;
	}
	progress("setting probes: %zu of %zu", b->added, b->total);
	return 0;
}

/* This frees @commands, which hold one probe. */
static int add_commands(struct batch *b, char *commands, bool is_slow)
{
	size_t len = strlen(commands);
	int err = 0;

	if (len > WRITE_MAX)
		err = fail("a definition is too long");
	else if (b->len + len > WRITE_MAX || b->slow == SLOW_MAX)
		err = flush(b);
	if (!err) {
		memcpy(b->text + b->len, commands, len);
		b->len += len;
		b->slow += is_slow;
		b->added++;
	}
	free(commands);
	return err;
}

static int add_definition(struct batch *b, const struct definition *d, bool lacks_fprobe)
{
	/* "try" skips a site that cannot be probed, where "probe" fails. */
	const char *command = definition_is_glob(d) ? "try" : "probe";
	bool is_slow = !d->is_tracepoint && (lacks_fprobe || d->offset);
	int err = 0;
	size_t i;

	for (i = 0; i < d->count && !err; i++) {
		char *line = definition_line(d, i, b->group);

		err = add_commands(b, format("%s%s %s\n%s", d->is_whole ? "whole on\n" : "", command,
					     line, d->is_whole ? "whole off\n" : ""), is_slow);
		free(line);
	}
	return err;
}

static bool is_probe_of(const struct line *line, const struct probe_report *probe)
{
	size_t len = strlen(line->site);

	return !strcmp(line->name, probe->name) && !strncmp(line->site, probe->site, len) &&
	       (!len || !probe->site[len] || probe->site[len] == '+');
}

/* The report lists the probes in the order of their lines, but for those that were left out. */
static void find_probes(const struct batch *b, size_t next, const struct report *report)
{
	struct probe_set *set;
	size_t i;

	for (set = b->sets; set < b->end; set++) {
		set->first = next;
		for (i = 0; i < set->definition.count && next < report->probe_count; i++) {
			struct line *line = &set->definition.lines[i];

			line->is_listed = is_probe_of(line, &report->probes[next]);
			next += line->is_listed;
		}
		set->count = next - set->first;
	}
}

static uint64_t count_refused(const struct report *report, const char *reason)
{
	size_t i;

	for (i = 0; i < report->refusal_count; i++) {
		if (!strcmp(report->refusals[i].reason, reason))
			return report->refusals[i].count;
	}
	return 0;
}

/* A line for each reason why sites were refused between two reports; NULL if none was. */
static char *list_reasons(const struct report *before, const struct report *after)
{
	char *reasons = NULL;
	size_t i;

	for (i = 0; i < after->refusal_count; i++) {
		const struct refusal *refusal = &after->refusals[i];
		uint64_t count = refusal->count - count_refused(before, refusal->reason);

		if (count)
			extend(&reasons, "\n%8" PRIu64 "  %s", count, refusal->reason);
	}
	return reasons;
}

/* The module takes a probe that it has already, but does not list it again. */
static bool is_repeated(const struct batch *b, const struct probe_set *set, const struct line *line)
{
	const struct probe_set *earlier;
	size_t i;

	for (earlier = b->sets; earlier < set; earlier++) {
		const struct definition *d = &earlier->definition;

		if (strcmp(d->kind, set->definition.kind))
			continue;
		for (i = 0; i < d->count; i++) {
			if (d->lines[i].is_listed && !strcmp(d->lines[i].text, line->text))
				return true;
		}
	}
	return false;
}

static size_t count_left_out(const struct batch *b, const struct probe_set *set)
{
	const struct definition *d = &set->definition;
	size_t count = 0, i;

	for (i = 0; i < d->count && definition_is_glob(d); i++)
		count += !d->lines[i].is_listed && !is_repeated(b, set, &d->lines[i]);
	return count;
}

/* Fails if some definition has no probe at all. A set lacks other architectures' members anyway. */
static int explain_refusals(const struct batch *b, const char *reasons)
{
	const struct probe_set *set;
	char *text = NULL;
	int err = 0;

	for (set = b->sets; set < b->end && reasons; set++) {
		const struct definition *d = &set->definition;
		size_t left_out = count_left_out(b, set);

		if (!left_out || (left_out < d->count && d->origin == FROM_SET))
			continue;
		if (text)
			note("%s", text);
		free(text);
		if (left_out < d->count)
			text = format("%s: left out %zu of %zu %ss, which cannot be probed", d->label,
				      left_out, d->count, definition_noun(d));
		else if (d->origin == FROM_SET)
			text = format("%s: this kernel has none of the set's tracepoints", d->label);
		else
			text = format("%s: no %s that matches can be probed", d->label,
				      definition_noun(d));
		err = left_out == d->count ? -1 : err;
	}
	if (text)
		note("%s:%s", text, reasons);
	free(text);
	return err;
}

static bool mentions(const char *text, const char *name)
{
	const char *at;

	for (at = text; (at = strstr(at, name)); at++) {
		if ((at == text || at[-1] == ' ') && !tt_name_length(at + strlen(name)))
			return true;
	}
	return false;
}

/* A warning names the function that it is about. */
static void pass_on_warning(const struct batch *b, const char *warning)
{
	struct probe_set *set;

	for (set = b->sets; set < b->end; set++) {
		if (!set->warned && mentions(warning, set->definition.symbol)) {
			set->warned = true;
			note("%s: warning: %s", set->definition.label, warning);
			return;
		}
	}
	note("warning: %s", warning);
}

/* @report is the recording's latest, which this replaces. */
static int add_batch(struct batch *b, struct report *report)
{
	struct report before = *report;
	const struct probe_set *set;
	char *reasons;
	int err = 0;
	size_t i;

	if (b->sets == b->end)
		return 0;
	for (set = b->sets; set < b->end; set++)
		b->total += set->definition.count;
	for (set = b->sets; set < b->end && !err; set++)
		err = add_definition(b, &set->definition, before.lacks_fprobe);
	if (err || flush(b))
		return -1;

	err = recording_report(b->recording, report);
	if (!err) {
		find_probes(b, before.probe_count, report);
		reasons = list_reasons(&before, report);
		err = explain_refusals(b, reasons);
		free(reasons);
	}
	for (i = before.warning_count; i < report->warning_count && !err; i++)
		pass_on_warning(b, report->warnings[i]);
	report_free(&before);
	return err;
}

/* The probes may take many writes, and none is to be set unless there is memory for all. */
static int weigh_all(struct batch b)
{
	const struct probe_set *set;
	int err = 0;
	size_t i;

	for (set = b.sets; set < b.end; set++) {
		for (i = 0; i < set->definition.count && !err; i++) {
			char *line = definition_line(&set->definition, i, b.group);

			err = add_commands(&b, format("weigh %s\n", line), false);
			free(line);
		}
	}
	return err ?: add_commands(&b, format("afford\n"), false) ?: flush(&b);
}

/* The sets go by themselves, so that their absent members are not counted against a glob. */
int probes_add(struct probes *p, struct recording *r)
{
	struct batch sets = {
		.recording = r,
		.sets = p->sets,
		.end = p->sets,
		.group = format("tt_%d", getpid()),
		.text = allocated(malloc(WRITE_MAX)),
	};
	struct report report = {};
	struct batch others = sets;
	int err;

	others.end = p->sets + p->count;
	err = weigh_all(others) ?: recording_report(r, &report);
	while (sets.end < others.end && sets.end->definition.origin == FROM_SET)
		sets.end++;
	others.sets = sets.end;

	err = err ?: add_batch(&sets, &report) ?: add_batch(&others, &report);
	report_free(&report);
	free(sets.group);
	free(sets.text);
	return err;
}
