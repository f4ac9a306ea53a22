// SPDX-License-Identifier: GPL-2.0
/*
 * What a read of /proc/timetrace_recording gives. It covers the time from "start" to "stop".
 *
 * Line			Meaning
 * -------------------  ---------------------------------------------------------
 * lacks fprobe		This kernel attaches return probes one by one.
 * began TICKS		The counter at "start", or 0.
 * emptied TIMES EVENTS	Others have emptied the rings, and taken these events.
 *			This line goes on counting after "stop".
 * paused TIMES DROPPED	The trace was frozen for a while, at the cost of at most
 *			so many events.
 * off TIMES		Recording was switched off.
 * frozen WHO		Who had frozen the trace by the end: none, own or other.
 * refused COUNT REASON	Sites that "try" has left out.
 * warning TEXT		A probe may not be where it was meant to be.
 * probe HITS MISSED UNFINISHED MECHANISM NAME SITE
 * cost HIT INSIDE REJECTED
 *			The &struct tt_cost of the probe above, if that is known.
 * foreign MECHANISM SITE
 *			A probe of /proc/timetrace_probes, whose hits share the trace.
 * # TEXT		A line that is kept with the trace.
 */
#include "proc/notes.h"
#include "proc/recording.h"
#include "read/share.h"
#include "ring/freeze.h"

struct tt_upsets tt_upsets_now(void)
{
	struct tt_totals totals;

	tt_read_totals(&totals);
	return (struct tt_upsets) {
		.emptyings = totals.emptyings,
		.emptied_events = totals.emptied_events,
		.dropped = tt_rings_dropped(),
		.pauses = tt_freeze_pauses(),
		.times_off = tt_rings_times_off(),
	};
}

/**
 * struct report - a report in the making
 * @m: where it goes
 * @owner: whose probes it is about
 * @froze: one of them has frozen the trace
 */
struct report {
	struct seq_file *m;
	const struct tt_owner *owner;
	bool froze;
};

static void report_probe(const struct tt_probe *probe, void *data)
{
	const struct tt_def *def = probe->def;
	struct report *report = data;
	const char *mechanism;

	if (probe->owner && probe->owner != report->owner)
		return;
	mechanism = probe->source->is_gone(probe) ? "gone" :
		    probe->source->mechanism(probe) ?: "none";

	if (probe->owner) {
		report->froze |= READ_ONCE(probe->actions.froze);
		seq_printf(report->m, "probe %lu %lu %lu %s %s %s", tt_probe_hits(probe),
			   tt_probe_missed(probe), tt_probe_unfinished(probe), mechanism, def->name,
			   def->symbol);
	} else {
		seq_printf(report->m, "foreign %s %s", mechanism, def->symbol);
	}
	if (def->offset)
		seq_printf(report->m, "%s0x%llx", def->symbol[0] ? "+" : "", def->offset);
	seq_putc(report->m, '\n');
	if (probe->cost.hit_ps)
		seq_printf(report->m, "cost %u %u %u\n", probe->cost.hit_ps, probe->cost.inside_ps,
			   probe->cost.rejected_ps);
}

int tt_recording_report(struct seq_file *m, void *recording)
{
	const struct tt_recording *r = recording;
	const struct tt_upsets now = tt_upsets_now(), to = r->stopped ? r->at_stop : now;
	const struct tt_upsets from = r->owner.listening ? r->at_start : to;
	bool frozen = r->stopped ? r->frozen : tt_freeze_state() & TT_STOPPED;
	struct report report = { .m = m, .owner = &r->owner };
	int err;

#ifndef TT_HAS_RETURN_SOURCE
	seq_puts(m, "lacks fprobe\n");
#endif
	seq_printf(m, "began %llu\n", r->began);
	/* After the stop, the trace can still be taken until its owner has opened it. */
	seq_printf(m, "emptied %llu %llu\n", now.emptyings - from.emptyings,
		   now.emptied_events - from.emptied_events);
	seq_printf(m, "paused %u %lu\n", to.pauses - from.pauses, to.dropped - from.dropped);
	seq_printf(m, "off %u\n", to.times_off - from.times_off);
	for (unsigned int i = 0; i < TT_MAX_REASONS && r->refusals[i].why; i++)
		seq_printf(m, "refused %u %s\n", r->refusals[i].count, r->refusals[i].why);
	seq_puts(m, r->warnings ?: "");
	err = tt_registry_for_each(report_probe, &report);
	seq_printf(m, "frozen %s\n", !frozen ? "none" : report.froze ? "own" : "other");
	tt_notes_show(m);
	return err;
}
