// SPDX-License-Identifier: GPL-2.0
/* Which trace is a recording's, and what becomes of it once it has frozen. */
#include "cost/stand_in.h"
#include "crash/tap.h"
#include "lib/error.h"
#include "proc/recording.h"
#include "read/share.h"
#include "ring/freeze.h"

static int may_choose(const struct tt_recording *r)
{
	if (r->role == TT_BYSTANDER && !r->has_probes && !r->under && !r->owner.listening && !r->text)
		return 0;
	return tt_refuse(-EINVAL, "a recording chooses its trace first, and once");
}

static int take(struct tt_recording *r, struct tt_trace *trace, enum tt_role role)
{
	if (IS_ERR(trace))
		return PTR_ERR(trace);
	WRITE_ONCE(r->trace, trace);
	r->role = role;
	r->owner.rings = trace->rings;
	return 0;
}

int tt_do_visit(struct tt_recording *r, struct tt_request *request)
{
	char name[TT_RECORDING_NAME_LEN + 2];

	if (!tt_take_text(request, name, sizeof(name)))
		return -EFAULT;
	return may_choose(r) ?: take(r, tt_trace_find(name), TT_GUEST);
}

int tt_do_claim(struct tt_recording *r, struct tt_request *request)
{
	struct tt_claim claim;
	unsigned int reports;
	bool borrows;
	int err;

	if (!tt_take(request, &claim, sizeof(claim)))
		return -EFAULT;
	claim.freeze_on[sizeof(claim.freeze_on) - 1] = '\0';
	claim.name[sizeof(claim.name) - 1] = '\0';
	if (claim.name[strspn(claim.name, TT_NAME_CHARACTERS)])
		return tt_refuse(-EINVAL, "a recording's name has only letters, digits, '_', '-' and '.'");
	borrows = !*claim.name || !(claim.flags & TT_CLAIM_ALONE);
	err = may_choose(r) ?: tt_tap_parse(claim.freeze_on, &reports) ?:
	      take(r, tt_trace_create(claim.name, claim.slots, borrows), TT_CLAIMANT);
	if (err)
		return err;

	r->stops_at = TT_AT_CRASH | reports | (*claim.name ? 0 : TT_AT_FREEZE);
	r->keeps = claim.flags & TT_CLAIM_KEEP;
	/* Without the memory for it, the recording goes on and its costs are not known. */
	if (claim.flags & TT_CLAIM_COSTS)
		r->stand_ins = tt_stand_ins_create(r->trace->rings);
	return 0;
}

int tt_do_claim_main(struct tt_recording *r, struct tt_request *request)
{
	return may_choose(r) ?: take(r, tt_trace_claim_main(), TT_CLAIMANT);
}

int tt_do_claim_kept(struct tt_recording *r, struct tt_request *request)
{
	int err = may_choose(r) ?: take(r, tt_trace_claim_kept(), TT_CLAIMANT);

	if (!err) {
		r->keeps = true;
		r->stopped = true;
	}
	return err;
}

/* What stands at this moment goes on into the trace, so it counts as if it had come later. */
static struct tt_interference baseline(void)
{
	struct tt_interference counts = tt_interference_now();

	counts.paused -= tt_freeze_state(tt_main_rings) >= TT_HOLD;
	counts.off -= !tt_is_on();
	return counts;
}

/* A tt_freeze() after the time @since has passed the recording by, as that was not running. */
static void catch_up(struct tt_recording *r, u64 since)
{
	u64 frozen_at = tt_freeze_stopped_at(tt_main_rings);

	if (r->stops_at & TT_AT_FREEZE && frozen_at != U64_MAX && frozen_at > since)
		tt_freeze_stop_for(r->trace->rings, TT_AT_FREEZE);
}

/* The emptying takes the rehearsed events away, and starts the borrowing from the main rings. */
int tt_claim_start(struct tt_recording *r)
{
	int err;

	*tt_at_start(r) = baseline();
	if (!tt_has_own_rings(r))
		return 0;
	err = tt_read_clear(r->trace);
	if (err)
		return err;
	WRITE_ONCE(r->trace->dropped_at_start, tt_rings_dropped(r->trace->rings));
	tt_trace_stop_at(r->trace, r->stops_at);
	catch_up(r, r->began);
	return 0;
}

int tt_do_freeze(struct tt_recording *r, struct tt_request *request)
{
	if (!tt_has_own_rings(r))
		return tt_refuse(-EINVAL, "a program cannot freeze the main trace");
	tt_freeze_stop_for(r->trace->rings, TT_AT_PROGRAM);
	return 0;
}

/* Other readers and dumps may keep what has been saved in the rings. Returns -EBUSY meanwhile. */
static int empty(struct tt_recording *r)
{
	struct tt_totals totals;

	tt_read_totals(r->trace, &totals);
	return totals.emptyings < r->once_emptied.emptied ? tt_read_clear(r->trace) : 0;
}

int tt_do_resume(struct tt_recording *r, struct tt_request *request)
{
	struct tt_interference *at_start = tt_at_start(r);
	u64 stopped_at = tt_freeze_stopped_at(r->trace->rings);
	bool saved = request->arg;
	int err;

	if (!r->owner.listening || r->stopped)
		return tt_refuse(-EINVAL, "the recording is not running");
	tt_read_lift_main(r->trace, saved);
	tt_close_text(r, saved);
	if (!saved) {
		tt_freeze_lift(r->trace->rings);
		catch_up(r, stopped_at);
		return 0;
	}

	err = empty(r);
	if (err)
		return err;
	*at_start = baseline();
	WRITE_ONCE(r->trace->dropped_at_start, tt_rings_dropped(r->trace->rings));
	if (!tt_has_own_rings(r)) {
		at_start->emptied = r->once_emptied.emptied;
		at_start->emptied_events = r->once_emptied.emptied_events;
	}
	catch_up(r, stopped_at);
	return tt_noting_anew(r);
}

int tt_do_done(struct tt_recording *r, struct tt_request *request)
{
	bool saved = request->arg;

	r->keeps = false;
	tt_drain_close(r->drain, saved);
	if (saved)
		tt_read_lift_main(r->trace, r->text);
	tt_close_text(r, saved);
	return 0;
}

/* The recording's probes are gone. */
void tt_claim_end(struct tt_recording *r)
{
	if (r->role == TT_CLAIMANT)
		tt_trace_unclaim(r->trace, r->keeps);
	else if (r->role == TT_GUEST)
		tt_trace_put(r->trace);
}
