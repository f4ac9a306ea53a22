// SPDX-License-Identifier: GPL-2.0
#include <sys/file.h>

#include "measure/measurement.h"

int measurement_open(struct measurement *m)
{
	*m = (struct measurement){ .recording.fd = -1 };
	if (status_read(&m->status) || need_kprobes(&m->status) || recording_open(&m->recording))
		return -1;
	if (flock(m->recording.fd, LOCK_EX | LOCK_NB))
		return fail("another tt is measuring; try again when it has finished");
	return optimization_read(&m->optimization) ?: measurement_facts(m);
}

void measurement_close(struct measurement *m)
{
	workload_stop(&m->workload);
	recording_close(&m->recording);
}

int measurement_optimize(struct measurement *m, bool on)
{
	const char *original = m->optimization == OPTIMIZATION_ON ? "1\n" : "0\n";
	enum optimization now;

	m->pins = false;
	if (optimization_read(&now))
		return -1;
	if (now != (on ? OPTIMIZATION_OFF : OPTIMIZATION_ON))
		return 0;
	if (m->facts->sysctl_may_hang) {
		m->pins = !on;
		return on ? fail("%s is 0, and setting it back to 0 afterwards could hang for ever: that is %s, and this kernel does not show that fix. Write 1 to that file, and run tt again",
				 SYSCTL_FILE, OPTIMIZER_BUG) : 0;
	}
	if (!m->will_restore && recording_undo(&m->recording, SYSCTL_FILE, original))
		return -1;
	m->will_restore = true;
	if (!write_file(SYSCTL_FILE, on ? "1\n" : "0\n"))
		return fail("cannot write to %s: %m", SYSCTL_FILE);
	return 0;
}

/* A signal interrupts the request, which is then made again unless tt must stop. */
static void *ask(struct measurement *m, enum tt_measure_kind kind, const void *in, size_t size,
		 size_t room)
{
	struct recording *r = &m->recording;
	void *answer = allocated(malloc(room));
	bool done = false;

	m->refusal = NULL;
	while (!stop_signal && !workload_check(&m->workload) && !m->refusal) {
		struct tt_request request = {
			.kind = TT_MEASURE, .arg = kind, .in = (uintptr_t)in, .in_size = size,
			.out = (uintptr_t)answer, .out_size = room,
		};

		if (done)
			return answer;
		done = recording_try(r, &request);
		if (!done && r->refusal.code != EINTR)
			m->refusal = format("%s", r->refusal.reason);
	}
	free(answer);
	return NULL;
}

int measurement_fail(const struct measurement *m)
{
	return m->refusal ? fail("%s", m->refusal) : -1;
}

int measurement_facts(struct measurement *m)
{
	m->facts = ask(m, TT_MEASURE_FACTS, NULL, 0, sizeof(*m->facts));
	return m->facts ? 0 : measurement_fail(m);
}

int measurement_survey(struct measurement *m, struct tt_survey **f, const char *symbol, u64 offset)
{
	struct { u64 offset; char symbol[sizeof((*f)->name)]; } site = { offset };

	snprintf(site.symbol, sizeof(site.symbol), "%s", symbol ?: "");
	if (measurement_optimize(m, true))
		return -1;
	*f = ask(m, TT_MEASURE_SURVEY, &site, sizeof(site),
		 sizeof(**f) + TT_MAX_FUNCTION * sizeof(struct tt_insn));
	return *f ? 0 : measurement_fail(m);
}

static int compare_starts(const void *a, const void *b)
{
	const struct tt_pass *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

struct tt_round *measurement_round(struct measurement *m, enum tt_measure_kind kind,
				   struct tt_experiment how)
{
	struct tt_round *round;

	how.workload = m->workload.pid;
	round = ask(m, kind, &how, sizeof(how), tt_round_size(2 * how.passes));

	/* Passes on different CPUs need not end in the order in which they began. */
	for (int probed = 0; round && probed < 2; probed++)
		qsort(tt_passes(round, probed), round->count[probed], sizeof(struct tt_pass),
		      compare_starts);
	return round;
}
