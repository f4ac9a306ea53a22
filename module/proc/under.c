// SPDX-License-Identifier: GPL-2.0
/* The requests of tt record --under. */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "lib/error.h"
#include "probe/source/under.h"
#include "proc/recording.h"

int tt_do_under(struct tt_recording *r, struct tt_request *request)
{
	struct tt_under *under;

	if (r->under || r->owner.listening || request->arg > TT_MAX_DEPTH)
		return tt_refuse(-EINVAL, "a recording has one depth of up to %d, which comes before its start",
				 TT_MAX_DEPTH);
	under = tt_under_create(request->arg);
	if (IS_ERR(under))
		return PTR_ERR(under);
	r->under = under;
	return 0;
}

static bool is_result(const struct tt_callee *callee)
{
	return callee->size <= sizeof(u64) && callee->style <= TT_AS_ERR_VALUE &&
	       callee->style != TT_AS_STRING;
}

int tt_do_add_callees(struct tt_recording *r, struct tt_request *request)
{
	char name[TT_PROBE_NAME_LEN + 1] = "";
	struct tt_callee callee;
	int err = r->under ? 0 : tt_refuse(-EINVAL, "a recording's callees come after its depth");

	while (!err && request->in_size) {
		if (!tt_take(request, &callee, sizeof(callee)) ||
		    strncpy_from_user(name, u64_to_user_ptr(callee.name), TT_PROBE_NAME_LEN) < 0)
			return -EFAULT;
		if (!is_result(&callee))
			return tt_refuse(-EINVAL, "the result of a callee must be a number");
		err = fatal_signal_pending(current) ? -EINTR : tt_under_add(r->under, &callee, name);
		cond_resched();
	}
	return err;
}

/* A callee costs what a root does. */
struct callee_notes {
	struct tt_trace *trace;
	struct tt_cost cost;
};

static void find_cost(struct tt_probe *probe, void *data)
{
	struct callee_notes *notes = data;

	if (tt_under_is_root(probe) && !notes->cost.hit_ps)
		notes->cost = probe->cost;
}

static int note_cost(const char *name, u64 hits, void *data)
{
	const struct callee_notes *notes = data;
	struct tt_note note = {
		TT_RECORD_COST, .text = { name },
		.cost = { hits, 0, notes->cost.hit_ps, notes->cost.inside_ps },
	};

	return tt_notes_add(notes->trace, &note) ? 0 : -ENOMEM;
}

/* Only for those that were hit, since a trace's header would otherwise have them all. */
int tt_do_note_callees(struct tt_recording *r, struct tt_request *request)
{
	struct callee_notes notes = { r->trace };

	if (!r->under)
		return 0;
	tt_registry_for_owned(&r->owner, find_cost, &notes);
	return tt_under_take_hits(r->under, note_cost, &notes);
}
