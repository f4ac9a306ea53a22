// SPDX-License-Identifier: GPL-2.0
/* The requests that only ask. */
#include <linux/slab.h>

#include "arch/machine.h"
#include "output/text.h"
#include "probe/source/under.h"
#include "proc/recording.h"
#include "read/trace.h"
#include "ring/freeze.h"
#include "ring/schema.h"

int tt_do_ask_status(struct tt_recording *r, struct tt_request *request)
{
	u64 frozen = tt_freeze_state();
	struct tt_status status = {
		.abilities = IS_ENABLED(CONFIG_KPROBES) * TT_CAN_KPROBE |
			     __is_defined(TT_HAS_RETURN_SOURCE) * TT_CAN_BATCH_RETURNS |
			     __is_defined(TT_HAS_HOOK) * TT_CAN_UNDER,
		.readers = frozen / TT_HOLD,
		.events_per_cpu = tt_events_per_cpu,
		.cpus = num_present_cpus(),
		.hz = tt_clock_hz,
		.is_on = tt_is_on(),
		.is_stopped = frozen & TT_STOPPED,
	};
	struct tt_totals totals;

	tt_read_totals(&totals);
	status.offered = totals.offered;
	status.dropped = totals.dropped;
	status.missed = totals.missed;
	snprintf(status.clock, sizeof(status.clock), "%s", tt_arch_counter_name());
	return tt_give(request, &status, sizeof(status));
}

struct tt_interference tt_interference_now(void)
{
	struct tt_totals totals;

	tt_read_totals(&totals);
	return (struct tt_interference) {
		.emptied = totals.emptyings,
		.emptied_events = totals.emptied_events,
		.paused = tt_freeze_pauses(),
		.paused_events = tt_rings_dropped(),
		.off = tt_rings_times_off(),
	};
}

static void ask_if_it_froze(struct tt_probe *probe, void *frozen_by)
{
	if (READ_ONCE(probe->actions.froze))
		*(u64 *)frozen_by = TT_FROZEN_BY_OWN_PROBE;
}

int tt_do_ask_report(struct tt_recording *r, struct tt_request *request)
{
	const struct tt_interference now = tt_interference_now();
	struct tt_report report = { r->stopped ? r->at_stop : now };

	/* After the stop, the trace can still be taken until its owner has opened it. */
	report.others.emptied = now.emptied;
	report.others.emptied_events = now.emptied_events;
	tt_interference_add(&report.others, r->owner.listening ? r->at_start : report.others, -1);

	if (r->stopped ? r->frozen : tt_freeze_state() & TT_STOPPED) {
		report.frozen_by = TT_FROZEN_BY_OTHER;
		tt_registry_for_owned(&r->owner, ask_if_it_froze, &report.frozen_by);
	}
	mutex_lock(&tt_trace.mutex);
	report.until = tt_freeze_stopped_at();
	if (tt_trace.shared) {
		report.counts = tt_trace.shared->counts;
		report.since = max(tt_trace.shared->bounds.since.ticks, tt_trace.shared->complete);
		report.until = min(tt_trace.shared->bounds.until.ticks, report.until);
	}
	mutex_unlock(&tt_trace.mutex);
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
 * @owner: whose probes it is about
 * @err: the first error
 * @room: for one probe's report
 */
struct listing {
	struct tt_request *request;
	const struct tt_owner *owner;
	int err;
	u64 room[(sizeof(struct tt_probe_report) + TT_PROBE_SYMBOL_LEN + 32) / sizeof(u64)];
};

static void list_probe(const struct tt_probe *probe, void *data)
{
	struct listing *listing = data;
	struct tt_probe_report *report = (struct tt_probe_report *)listing->room;
	const struct tt_def *def = probe->def;
	size_t len;

	if (listing->err || (probe->owner && probe->owner != listing->owner))
		return;
	memset(listing->room, 0, sizeof(listing->room));
	report->state = probe->source->is_gone(probe) ? TT_PROBE_GONE :
			probe->source->mechanism(probe) ? TT_PROBE_ARMED : TT_PROBE_OFF;
	report->is_own = !!probe->owner;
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
	struct listing listing = { request, &r->owner };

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
	mutex_lock(&tt_trace.mutex);
	if (tt_trace.shared && tt_trace.shared->any_stuck)
		tt_describe_stuck(tt_trace.shared, texts);
	mutex_unlock(&tt_trace.mutex);
	if (*texts)
		err = tt_give(request, texts, strlen(texts) + 1);

	while (!err && (size = tt_notes_read(&place, texts, TT_NOTE_MAX, copy_gap)))
		err = tt_give(request, texts, size);
	kfree(texts);
	return err;
}
