// SPDX-License-Identifier: GPL-2.0
/* The timing loop of timediff, of tt overhead and of a recording's costs. */
#include <linux/sched/signal.h>

#include "cost/series.h"
#include "ring/rehearsal.h"

TT_STOPWATCH(tt_time_nothing, barrier())

static bool rehearse(const struct tt_series *s, struct tt_pass *pass, unsigned int n)
{
	struct tt_probe *probe = s->subject;
	struct tt_rehearsal rehearsal;

	lockdep_assert_irqs_disabled();
	if (!tt_rehearsal_begin(&rehearsal, probe->rings))
		return false;
	WRITE_ONCE(probe->filter, tt_filter_of(s->tasks));
	s->time(s->subject, s->calls, &pass[n]);
	WRITE_ONCE(probe->filter, 0);
	if (!tt_rehearsal_end(&rehearsal, s->rejects ? 0 : s->calls))
		return false;
	if (s->durations)
		s->durations[n] = rehearsal.sample.word[2];
	return true;
}

int tt_series_time(const struct tt_series *s, struct tt_pass *pass, unsigned int count)
{
	bool good = true;

	for (unsigned int i = 0; i < s->warm_up + count && good; i++) {
		unsigned int n = i - min(i, s->warm_up);

		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
		local_irq_disable();
		if (s->tasks)
			good = rehearse(s, pass, n);
		else
			s->time(s->subject, s->calls, &pass[n]);
		local_irq_enable();
	}
	return good ? 0 : -EAGAIN;
}
