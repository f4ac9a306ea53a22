/* SPDX-License-Identifier: GPL-2.0 */
/* How a source lets its hits be timed. */
#ifndef _TT_PROBE_STOPWATCH_H
#define _TT_PROBE_STOPWATCH_H

#include "arch/machine.h"
#include "common/measure.h"

/* Time @calls calls of something as one @pass. Those of a handler get @subject, its probe. */
typedef void tt_stopwatch_t(void *subject, unsigned int calls, struct tt_pass *pass);

/*
 * A macro, so that no call through a pointer comes between the two readings. The loop
 * is kept from being unrolled, so that it takes as long in one stopwatch as in another.
 */
#define TT_STOPWATCH(name, call)						\
void name(void *subject, unsigned int calls, struct tt_pass *pass)		\
{										\
	u64 start = tt_arch_counter_ordered();					\
										\
	do {									\
		call;								\
		calls--;							\
		OPTIMIZER_HIDE_VAR(calls);					\
	} while (calls);							\
	*pass = (struct tt_pass){ start, tt_arch_counter_ordered() - start };	\
}

/**
 * struct tt_stand_in - a probe to be timed in place of those whose sites cannot be called at will
 * @time: calls @function
 * @function: its site, which is exported, pure, seldom called and no other stand-in's. With
 *	NULL the stand-in is attached nowhere, and @time calls the source's handler.
 * @type: what its definition has before the name
 * @args: what that needs after the site to come to this source, or NULL
 */
struct tt_stand_in {
	tt_stopwatch_t *time;
	const char *function;
	const char *type;
	const char *args;
};

/* Those of kprobes on a plain instruction and on an ftrace site. The first is the built-in site. */
extern const struct tt_stand_in tt_plain_stand_in, tt_ftrace_stand_in;

#endif /* _TT_PROBE_STOPWATCH_H */
