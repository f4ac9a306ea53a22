// SPDX-License-Identifier: GPL-2.0
/* The requests that only ask. */
#include <linux/slab.h>

#include "arch/machine.h"
#include "crash/tap.h"
#include "output/reader.h"
#include "probe/source/under.h"
#include "proc/recording.h"
#include "read/trace.h"
#include "ring/freeze.h"
#include "ring/schema.h"

int tt_do_ask_status(struct tt_recording *r, struct tt_request *request)
{
	u64 frozen = tt_freeze_state(tt_main_rings);
	struct tt_status status = {
		.abilities = IS_ENABLED(CONFIG_KPROBES) * TT_CAN_KPROBE |
			     __is_defined(TT_HAS_RETURN_SOURCE) * TT_CAN_BATCH_RETURNS |
			     __is_defined(TT_HAS_HOOK) * TT_CAN_UNDER,
		.kept = tt_traces_kept(),
		.readers = frozen / TT_HOLD,
		.events_per_cpu = tt_main_rings->slots,
		.cpus = num_present_cpus(),
		.hz = tt_clock_hz,
		.is_on = tt_is_on(),
		.is_stopped = frozen & TT_STOPPED,
	};
	struct tt_totals totals;

	tt_read_totals(tt_main_trace, &totals);
	status.offered = totals.offered;
	status.dropped = totals.dropped;
	status.missed = totals.missed;
	snprintf(status.clock, sizeof(status.clock), "%s", tt_arch_counter_name());
	return tt_give(request, &status, sizeof(status));
}

struct tt_interference tt_interference_now(void)
{
	struct tt_totals totals;

	tt_read_totals(tt_main_trace, &totals);
	return (struct tt_interference) {
		.emptied = totals.emptyings,
		.emptied_events = totals.emptied_events,
		.paused = tt_freeze_pauses(tt_main_rings),
		.paused_events = tt_rings_dropped(tt_main_rings),
		.off = tt_rings_times_off(),
	};
}

/*
 * An emptying takes nothing from a recording that only borrows from the main rings. But it has
 * paused them, as has a stop that does not end the recording.
 */
static void as_borrower(struct tt_interference *n, const struct tt_trace *trace)
{
	const struct tt_rings *rings = trace->rings;
	unsigned int cpu;

	if (tt_is_stopped(rings)) {
		n->paused_events = -trace->at_start.paused_events;
		for_each_possible_cpu(cpu)
			n->paused_events += rings->main_at_stop[cpu].dropped;
	}
	n->paused = n->paused ?: n->emptied ?:
		    tt_is_stopped(tt_main_rings) && READ_ONCE(rings->stopped_by) != TT_AT_FREEZE;
	n->emptied = 0;
	n->emptied_events = 0;
}

static bool has_main_rings(const struct tt_recording *r)
{
	return r->trace == tt_main_trace || tt_trace_borrows(r->trace);
}

/* After the stop, the main trace can still be taken until it has been opened. */
static struct tt_interference since_start(struct tt_recording *r)
{
	const struct tt_interference now = tt_interference_now(), *start = tt_at_start(r);
	const struct tt_interference *end = r->stopped ? &r->at_stop : &now;
	struct tt_interference n = {
		.emptied = now.emptied - start->emptied,
		.emptied_events = now.emptied_events - start->emptied_events,
		.paused = end->paused - start->paused,
		.paused_events = end->paused_events - start->paused_events,
		.off = end->off - start->off,
	};

	if ((!r->owner.listening && r->role != TT_GUEST) || !has_main_rings(r))
		return (struct tt_interference){};
	if (r->trace != tt_main_trace)
		as_borrower(&n, r->trace);
	return n;
}

static void ask_if_it_froze(struct tt_probe *probe, void *frozen_by)
{
	if (READ_ONCE(probe->actions.froze))
		*(u64 *)frozen_by = TT_FROZEN_BY_ITSELF;
}

static u64 dropped_before_stop(struct tt_trace *trace)
{
	const struct tt_rings *rings = trace->rings;
	unsigned long dropped = tt_is_stopped(rings) ? rings->dropped_at_stop : tt_rings_dropped(rings);

	return dropped - min(dropped, READ_ONCE(trace->dropped_at_start));
}

int tt_do_ask_report(struct tt_recording *r, struct tt_request *request)
{
	const struct tt_rings *rings = r->trace->rings;
	struct tt_report report = {
		since_start(r), .slots = rings->slots, .until = tt_freeze_stopped_at(rings),
		.added_by = READ_ONCE(r->trace->added_by), .added_key = READ_ONCE(r->trace->added_key),
	};

	strscpy(report.name, r->trace->name, sizeof(report.name));
	if (r->stopped ? r->frozen : tt_is_stopped(rings)) {
		unsigned int cause = READ_ONCE(rings->stopped_by);

		strscpy(report.kernel_report, tt_tap_name(cause), sizeof(report.kernel_report));
		report.frozen_by = cause >= TT_AT_PROGRAM ? TT_FROZEN_BY_ITSELF : TT_FROZEN_BY_OTHER;
		tt_registry_for_owned(&r->owner, ask_if_it_froze, &report.frozen_by);
	}
	if (r->text) {
		const struct tt_snapshot *snapshot = r->text->text->snapshot;

		report.counts = snapshot->counts;
		report.since = max(snapshot->bounds.since.ticks, snapshot->own_complete);
		report.until = min(snapshot->bounds.until.ticks, report.until);
	}
	if (r->trace != tt_main_trace)
		report.own_dropped = dropped_before_stop(r->trace);
	report.too_deep = r->under ? tt_under_too_deep(r->under) : 0;
	return tt_give(request, &report, sizeof(report));
}

int tt_do_ask_symbol(struct tt_recording *r, struct tt_request *request)
{
	struct tt_address symbol = {};

	snprintf(symbol.name, sizeof(symbol.name), "%ps", (void *)(unsigned long)request->arg);
	for (int i = 0; i < TT_SCHEMA_UNLOADED; i++)
		symbol.last_unload = max(symbol.last_unload, tt_schema->unloaded[i].ticks);
	return tt_give(request, &symbol, sizeof(symbol));
}

/**
 * struct listing - the list of probes in the making
 * @request: whose answer it is
 * @r: whose probes it is about
 * @err: the first error
 * @room: for one probe's report
 */
struct listing {
	struct tt_request *request;
	const struct tt_recording *r;
	int err;
	u64 room[(sizeof(struct tt_probe_report) + TT_PROBE_SYMBOL_LEN + 32) / sizeof(u64)];
};

static void list_probe(const struct tt_probe *probe, void *data)
{
	struct listing *listing = data;
	struct tt_probe_report *report = (struct tt_probe_report *)listing->room;
	const struct tt_recording *r = listing->r;
	const struct tt_def *def = probe->def;
	bool is_own = r->role == TT_GUEST ? probe->rings == r->trace->rings && !probe->stands_in :
					    probe->owner == &r->owner;
	size_t len;

	if (listing->err || (!is_own && (probe->owner || !has_main_rings(r))))
		return;
	memset(listing->room, 0, sizeof(listing->room));
	report->state = probe->source->is_gone(probe) ? TT_PROBE_GONE :
			probe->source->mechanism(probe) ? TT_PROBE_ARMED : TT_PROBE_OFF;
	report->is_own = is_own;
	report->hits = tt_probe_hits(probe);
	report->missed = tt_probe_missed(probe);
	report->unfinished = tt_probe_unfinished(probe);
	len = sprintf(report->site, "%s", def->symbol);
	if (def->offset)
		len += sprintf(report->site + len, "%s0x%llx", len ? "+" : "", def->offset);
	report->size = ALIGN(sizeof(*report) + len + 1, sizeof(u64));
	listing->err = tt_give(listing->request, report, report->size);
}

int tt_do_ask_probes(struct tt_recording *r, struct tt_request *request)
{
	struct listing listing = { request, r };

	return tt_registry_for_each(list_probe, &listing) ?: listing.err;
}

static size_t copy_gap(char *to, size_t size, const struct tt_note *note)
{
	return note->kind == TT_RECORD_INCOMPLETE ? scnprintf(to, size, "%s", note->text[0]) + 1 : 0;
}

int tt_do_ask_gaps(struct tt_recording *r, struct tt_request *request)
{
	char *texts = kzalloc(TT_NOTE_MAX, GFP_KERNEL);
	struct tt_notes_place place = {};
	size_t size;
	int err = 0;

	if (!texts)
		return -ENOMEM;
	if (r->text && r->text->text->snapshot->any_stuck)
		tt_describe_stuck(r->text->text->snapshot, texts);
	if (*texts)
		err = tt_give(request, texts, strlen(texts) + 1);

	while (!err && (size = tt_notes_read(r->trace, &place, texts, TT_NOTE_MAX, copy_gap)))
		err = tt_give(request, texts, size);
	kfree(texts);
	return err;
}
