// SPDX-License-Identifier: GPL-2.0
/*
 * One seeded history of tt_freeze(), tt_unfreeze(), readers, dumps and clears.
 * After each step the real state is held against the table in ring/freeze.c,
 * which is kept here as plain variables.
 */
#include "check.h"
#include "reading.h"
#include "ring/freeze.h"
#include "timetrace.h"

#define STEPS		3000
#define MAX_HOLDS	3

static struct {
	bool off, stopped, keep, lifted;
	bool reading, read_to_end;	/* a snapshot has been taken; someone has seen all of it */
	bool hole;			/* events were dropped since recording last resumed */
	unsigned int holds, pauses, wakeups, dropped, dropped_at_snapshot;
	char messages[STEPS * 24];
} model;

/* A reader or a dump. Both take their hold first, and may join the read much later. */
static struct holder {
	bool holds, is_dump;
	struct tt_reader *reader;
} holders[MAX_HOLDS];

/* What this history has exercised. */
static struct { unsigned int emptied, kept, frozen, resumed, lifted, unmarked, busy; } met;

static bool is_frozen(void)
{
	return model.stopped || model.holds;
}

static void offer(const char *message)
{
	if (model.off)
		return;
	if (is_frozen()) {
		model.dropped++;
		model.hole = true;
		return;
	}
	if (model.messages[0])
		strcat(model.messages, "; ");
	strcat(model.messages, message);
}

static void maybe_resume(bool emptied)
{
	bool marked = (model.hole || model.lifted) && !emptied;

	if (is_frozen())
		return;
	if (marked)
		offer("timetrace resumed");
	met.resumed += marked;
	met.unmarked += !marked && !emptied;
	model.keep = model.lifted = model.hole = false;
}

static void model_hold(void)
{
	model.holds++;
	model.pauses += !model.stopped;
}

static void model_join(void)
{
	if (model.reading)
		return;
	model.reading = true;
	model.keep = false;
	model.dropped_at_snapshot = model.dropped;
}

static void model_leave(bool finished)
{
	bool empties;

	model.read_to_end |= finished;
	if (--model.holds)
		return;
	empties = model.read_to_end && !model.keep;
	met.emptied += empties;
	met.kept += model.read_to_end && model.keep;
	if (empties) {
		model.stopped = model.lifted = false;
		model.messages[0] = '\0';
		model.dropped -= model.dropped_at_snapshot;
	}
	model.reading = model.read_to_end = false;
	maybe_resume(empties);
}

static void record(void)
{
	unsigned int n = below(1000);
	char message[8];

	tt_record("%u", n);
	sprintf(message, "%u", n);
	offer(message);
}

static void stop(void)
{
	tt_stopped_queue.active = one_in(2);
	tt_freeze();
	if (model.stopped)
		return;
	met.frozen += !is_frozen();
	offer("timetrace frozen");
	model.stopped = model.keep = true;
	model.wakeups += tt_stopped_queue.active;
}

static void lift(void)
{
	tt_unfreeze();
	if (!model.stopped)
		return;
	model.stopped = false;
	model.lifted = true;
	model.pauses++;
	met.lifted += !!model.holds;
	maybe_resume(false);
}

static void step_holder(struct holder *holder)
{
	if (!holder->holds) {
		holder->holds = true;
		holder->is_dump = one_in(3);
		(holder->is_dump ? tt_freeze_hold_and_keep : tt_freeze_hold)(tt_main_rings);
		model_hold();
		model.keep |= holder->is_dump;
	} else if (!holder->reader) {
		holder->reader = tt_reader_open(tt_main_trace);
		model_join();
		check(holder->reader->text->counts.dropped == model.dropped_at_snapshot,
		      "not %u", model.dropped_at_snapshot);
	} else {
		bool finished = !holder->is_dump && one_in(2);

		close_reader(holder->reader, finished);
		*holder = (struct holder){ };
		model_leave(finished);
	}
}

static void end_holder(struct holder *holder)
{
	while (holder->holds)
		step_holder(holder);
}

static void clear(void)
{
	int err = tt_read_clear(tt_main_trace);

	check(err == (model.holds ? -EBUSY : 0), "%d with %u holds", err, model.holds);
	model_hold();
	if (err) {
		model.keep &= model.reading;
		model.holds--;
		met.busy++;
	} else {
		model_join();
		model_leave(true);
	}
}

/* This is a read too, but one that never empties the rings by itself. */
static void check_messages(void)
{
	static char got[sizeof(model.messages)];

	check(!tt_get_messages(got, sizeof(got)), "no memory");
	check(!strcmp(got, model.messages), "\"%s\", not \"%s\"", got, model.messages);
	model_hold();
	model_join();
	model_leave(false);
}

static void check_state(void)
{
	u64 state = model.holds * TT_HOLD + model.stopped * TT_STOPPED + model.keep * TT_KEEP +
		    model.lifted * TT_LIFTED;
	struct tt_totals totals;

	tt_read_totals(tt_main_trace, &totals);
	check(tt_freeze_state(tt_main_rings) == state, "%llx, not %llx",
	      tt_freeze_state(tt_main_rings), state);
	check(tt_is_frozen() == (is_frozen() || model.off), "in state %llx", state);
	check(tt_freeze_pauses(tt_main_rings) == model.pauses, "%u, not %u",
	      tt_freeze_pauses(tt_main_rings), model.pauses);
	check(tt_stopped_queue.wakeups == model.wakeups, "not %u", model.wakeups);
	check(totals.dropped == model.dropped, "%llu, not %u", totals.dropped, model.dropped);
}

static void step(void)
{
	switch (below(12)) {
	case 0:
		return stop();
	case 1:
		return lift();
	case 2:
		return one_in(3) ? clear() : check_messages();
	case 3:
		model.off = one_in(8);
		return tt_rings_switch(!model.off);
	case 4:
		for (int i = 0; i < MAX_HOLDS; i++)
			end_holder(&holders[i]);
		return check_messages();
	case 5 ... 7:
		return step_holder(&holders[below(MAX_HOLDS)]);
	default:
		return record();
	}
}

int main(int argc, char **argv)
{
	srandom(atoi(argv[1]));
	check(tt_is_frozen(), "before the rings exist");
	native_boot(3, 2 * STEPS);
	for (int i = 0; i < STEPS; i++) {
		native_cpu = below(nr_cpu_ids);
		step();
		check_state();
	}
	for (int i = 0; i < MAX_HOLDS; i++)
		end_holder(&holders[i]);
	native_unload();
	printf("emptied=%u kept=%u frozen=%u resumed=%u lifted=%u unmarked=%u busy=%u\n",
	       met.emptied, met.kept, met.frozen, met.resumed, met.lifted, met.unmarked, met.busy);
	return 0;
}
