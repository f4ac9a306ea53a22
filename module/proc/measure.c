// SPDX-License-Identifier: GPL-2.0
/*
 * The measurements behind tt overhead and tt sites; see common/measure.h. No probe
 * outlives its request, so a killed tt leaves none behind.
 */
#include <linux/slab.h>

#include "common/parse/def.h"
#include "cost/experiments.h"
#include "lib/error.h"
#include "probe/site/detour.h"
#include "probe/site/site.h"
#include "probe/site/symbol.h"
#include "proc/recording.h"
#include "ring/clock.h"
#include "ring/quiesce.h"

/*
 * A write of 0 to the sysctl waits for the kprobe optimizer. Since the optimizer got its own
 * thread, and until commit 5bfa9f1a9dcb, that wait never ends if any probe is a branch.
 * Trying it would hang the machine, so the thread's function and the fix's counter must tell.
 */
static int give_facts(struct tt_request *request)
{
	struct tt_facts facts;

	memset(&facts, 0, sizeof(facts));
	facts.sysctl_may_hang = tt_symbol_address("kprobe_optimizer_thread") &&
				!tt_symbol_address("optimizer_passes");
	tt_clocks_read(&facts.clocks);
	return tt_give(request, &facts, sizeof(facts));
}

/* A built-in site is passed with interrupts off, and hardly ever by other code. */
static int refuse_if_unsafe(bool built_in)
{
	return !built_in && tt_detours_are_unsafe() ? tt_refuse(-EOPNOTSUPP, TT_UNSAFE_DETOURS) : 0;
}

static int give_survey(struct tt_request *request)
{
	char text[TT_PROBE_SYMBOL_LEN + 1];
	struct tt_survey *found = NULL;
	const char *symbol;
	u64 offset;
	int err;

	if (!tt_take(request, &offset, sizeof(offset)) ||
	    !tt_take_text(request, text, sizeof(text)))
		return tt_refuse(-EINVAL, "measure: a survey takes an offset and a symbol");
	symbol = *text ? text : TT_PLAIN_FUNCTION;
	err = refuse_if_unsafe(!strcmp(symbol, TT_PLAIN_FUNCTION)) ?:
	      tt_survey(symbol, offset, &found) ?:
	      tt_give(request, found, struct_size(found, insns, found->count));
	kvfree(found);
	return err;
}

static int give_round(const struct tt_round *round, void *request)
{
	return tt_give(request, round, tt_round_size(round->count[false] + round->count[true]));
}

int tt_do_measure(struct tt_recording *r, struct tt_request *request)
{
	struct tt_experiment how;
	int err = tt_refuse_if_stuck();

	if (err)
		return err;
	if (request->arg == TT_MEASURE_FACTS)
		return give_facts(request);
	if (request->arg == TT_MEASURE_SURVEY)
		return give_survey(request);
	if (request->arg >= TT_MEASURE_KINDS || !tt_take(request, &how, sizeof(how)))
		return tt_refuse(-EINVAL, "measure: no such experiment");
	if (!how.passes || how.passes > TT_MAX_PASSES)
		return tt_refuse(-EINVAL, "measure: takes 1 to %d passes", TT_MAX_PASSES);
	return refuse_if_unsafe(request->arg < TT_TIME_BRACKETED) ?:
	       tt_round_time(request->arg, &how, give_round, request);
}
