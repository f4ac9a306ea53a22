// SPDX-License-Identifier: GPL-2.0
#include "added/share.h"
#include "record/claim.h"
#include "record/events.h"

#define LEAST_SLOTS	1024	/* to which the default size gives way */

/* Otherwise tt is there to save whatever the kernel has. */
static bool has_own_run(const struct options *o, bool has_probes)
{
	return has_probes || o->sample || o->command || o->name || o->freeze_on ||
	       scope_limits_tasks(&o->scope);
}

/* Without probes or samples, all that there is to record goes to the main rings. */
static int check_main(const struct tt_status *status, bool needs_them)
{
	const char *trouble = NULL;

	if (status->readers)
		trouble = "another process has " TRACE_FILE " open, or a dump is pending";
	else if (status->is_stopped)
		trouble = "a frozen trace has not been read; save it with \"tt record -o FILE\", or discard it with \"echo clear > " CTL_FILE "\"";
	else if (!status->is_on)
		trouble = "recording is off; turn it on with \"echo on > " CTL_FILE "\"";
	if (trouble && needs_them)
		return fail("the kernel would record nothing: %s", trouble);
	if (trouble)
		note("the events of tt_record() and markers are not being recorded: %s", trouble);
	return 0;
}

static int claim_own(struct recording *recording, const struct options *options, bool has_probes,
		     struct tt_status *status)
{
	u32 slots = options->slots ?: events_slots(options, status) ?: status->events_per_cpu;
	struct tt_claim claim = {
		has_probes ? slots : TT_MIN_SLOTS,
		options->consumer ? TT_CLAIM_ALONE :
				    has_probes * TT_CLAIM_COSTS | saves_itself(options) * TT_CLAIM_KEEP,
	};

	snprintf(claim.name, sizeof(claim.name), "%s", options->name ?: "");
	snprintf(claim.freeze_on, sizeof(claim.freeze_on), "%s", options->freeze_on ?: "");
	while (!recording_try(recording, &(struct tt_request){
		.kind = TT_CLAIM, .in = (uintptr_t)&claim, .in_size = sizeof(claim),
	})) {
		if (recording->refusal.code != ENOMEM)
			return fail("%s", recording->refusal.reason);
		if (options->slots || claim.slots <= LEAST_SLOTS)
			return fail("%s: %s", options->slots ? "-b" : "no room for the recording's rings",
				    recording->refusal.reason);
		claim.slots /= 2;
	}
	if (has_probes && claim.slots < slots)
		note("memory is short, so each ring has only %u slots", claim.slots);
	status->events_per_cpu = has_probes ? claim.slots : slots;
	return 0;
}

int claim_rings(enum claim *claim, struct recording *recording, const struct options *options,
		bool has_probes, struct tt_status *status)
{
	bool may_rescue = !has_own_run(options, has_probes) && !options->repeat;

	if (may_rescue && recording_try_with(recording, TT_CLAIM_KEPT, 0))
		*claim = CLAIM_KEPT;
	else if (!has_own_run(options, has_probes) && recording_try_with(recording, TT_CLAIM_MAIN, 0))
		*claim = CLAIM_MAIN;
	else
		*claim = CLAIM_OWN;
	/* Read now, since another recording may have ended just before the claim. */
	if (status_read(status))
		return -1;
	if (*claim == CLAIM_MAIN && may_rescue && status->is_stopped)
		*claim = CLAIM_FROZEN;
	if (options->consumer)
		return claim_own(recording, options, has_probes, status);
	if (status->kept)
		note("%llu %s frozen trace%s of ended recordings %s unsaved; \"tt record -o FILE\" saves one",
		     status->kept, *claim == CLAIM_KEPT ? "more" : "earlier", plural(status->kept),
		     status->kept == 1 ? "is" : "are");
	if (*claim > CLAIM_MAIN)
		return 0;

	if (check_main(status, !has_probes && !options->sample && !options->name))
		return -1;
	if (*claim == CLAIM_OWN)
		return claim_own(recording, options, has_probes, status);
	if (status->offered)
		note("the trace will begin with up to %llu earlier events", status->offered);
	return 0;
}

/* A recording with a name may run for weeks, and leaves the main rings as they are. */
int claim_main_room(struct recording *recording, const struct options *options, bool has_probes)
{
	if (!options->slots || (options->name && has_probes) || recording_try_with(recording, TT_GROW_MAIN, options->slots))
		return 0;
	if (!has_probes)
		return fail("-b: %s", recording->refusal.reason);
	note("the main rings, which take tt_record() and markers, keep their size: %s",
	     recording->refusal.reason);
	return 0;
}

int claim_alone(bool *is_alone, const struct options *o)
{
	bool needs_kernel = o->definition_count || o->event_count || o->under || o->sample ||
			    o->freeze_on || o->scope.cgroup || o->scope.cpu_count;
	const char *why = watches_programs(o) && !needs_kernel ? recording_do_without_module() : NULL;

	*is_alone = why;
	if (why && o->name && share_exists(o->name))
		return fail("a recording named %s is running already", o->name);
	if (why)
		note("recording only the events of programs, since %s", why);
	return 0;
}
