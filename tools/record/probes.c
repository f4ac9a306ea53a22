// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "module.h"
#include "probe/parse/def.h"
#include "process.h"
#include "record/probes.h"

/* Probes in one write. Only a fatal signal interrupts a write, so Ctrl-C waits for this many. */
#define BATCH		128

/* *@kallsyms is read when the first glob needs it. */
static int prepare_one(struct definition *d, const char *text, const char *group, char **kallsyms)
{
	const char *problem = definition_parse(d, text);

	if (problem)
		return fail("-p '%s': %s", text, problem);
	if (definition_is_glob(d) && !*kallsyms) {
		*kallsyms = read_file("/proc/kallsyms");
		if (!*kallsyms)
			return fail("cannot read /proc/kallsyms, which a glob needs: %m");
	}

	definition_expand(d, group, *kallsyms);
	if (!d->count)
		return fail("-p '%s': no function in the kernel or a loaded module matches", text);
	if (d->count > TT_PROBE_MAX)
		return fail("-p '%s' matches %zu functions, and the limit is %d probes; narrow the glob",
			    text, d->count, TT_PROBE_MAX);
	return 0;
}

int probes_prepare(struct probes *p, char **arguments, size_t count)
{
	char *group = format("tt_%d", getpid()), *kallsyms = NULL;
	int err = count ? module_check_kprobes() : 0;
	size_t total = 0;

	*p = (struct probes){};
	while (!err && p->count < count) {
		struct probe_set set = {};

		err = prepare_one(&set.definition, arguments[p->count], group, &kallsyms);
		total += set.definition.count;
		APPEND(p->sets, p->count) = set;
	}
	free(kallsyms);
	free(group);
	if (!err && total > TT_PROBE_MAX)
		return fail("the -p options match %zu functions in all, and the limit is %d probes; narrow a glob",
			    total, TT_PROBE_MAX);
	return err;
}

static int send_lines(const struct definition *d, struct recording *r)
{
	/* "try" skips a site that cannot be probed, where "probe" fails. */
	const char *command = definition_is_glob(d) ? "try" : "probe", *refusal = NULL;
	size_t sent = 0;

	while (sent < d->count && !refusal && !stop_signal) {
		char *batch = NULL;

		if (d->count > BATCH)
			progress("setting probes: %zu of %zu", sent, d->count);
		do {
			extend(&batch, "%s %s\n", command, d->lines[sent]);
		} while (++sent < d->count && sent % BATCH);
		refusal = recording_send(r, "%s", batch);
		free(batch);
	}
	if (d->count > BATCH)
		progress_end();
	if (stop_signal)
		return -1;
	return refusal ? fail("-p '%s': %s", d->text, refusal) : 0;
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

/* The reports are from before and after @d was sent. Fails if all its sites were refused. */
static int explain_refusals(const struct definition *d, const struct report *before,
			    const struct report *after)
{
	char *reasons = NULL;
	uint64_t total = 0;
	size_t i;

	for (i = 0; i < after->refusal_count; i++) {
		const struct refusal *refusal = &after->refusals[i];
		uint64_t count = refusal->count - count_refused(before, refusal->reason);

		if (count)
			extend(&reasons, "\n%8" PRIu64 "  %s", count, refusal->reason);
		total += count;
	}

	if (total == d->count)
		fail("-p '%s': no function that matches can be probed:%s", d->text, reasons);
	else if (total)
		note("-p '%s': left out %" PRIu64 " of %zu functions, which cannot be probed:%s",
		     d->text, total, d->count, reasons);
	free(reasons);
	return total == d->count ? -1 : 0;
}

/* @report is the recording's latest, which this replaces. */
static int add_set(struct probe_set *set, struct recording *r, struct report *report)
{
	const struct definition *d = &set->definition;
	struct report before = *report;
	size_t i;
	int err;

	if (send_lines(d, r))
		return -1;
	err = recording_report(r, report) ?: explain_refusals(d, &before, report);
	if (!err && d->namesakes)
		note("-p '%s': left out %zu functions that have an earlier one's name", d->text,
		     d->namesakes);
	for (i = before.warning_count; i < report->warning_count; i++)
		note("-p '%s': warning: %s", d->text, report->warnings[i]);

	set->warned = report->warning_count > before.warning_count;
	set->first = before.probe_count;
	set->count = report->probe_count - before.probe_count;
	report_free(&before);
	return err;
}

int probes_add(struct probes *p, struct recording *r)
{
	struct report report = {};
	int err = 0;
	size_t i;

	for (i = 0; i < p->count && !err; i++)
		err = add_set(&p->sets[i], r, &report);
	report_free(&report);
	return err;
}
