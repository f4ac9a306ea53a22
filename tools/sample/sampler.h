/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The samples of tt record --sample.
 *
 * On each CPU, a timer of the kernel's perf events copies the kernel's call chain, the program's
 * registers and the top of its stack into a buffer. A thread of tt empties the buffers in *rounds*,
 * ten a second. It turns each sample into the message of an event, and keeps only that:
 *
 *	sample pid=THREAD period=NS kernel=FRAMES stack=INNERMOST;...;OUTERMOST
 *
 * The messages join the rings' events when the trace is saved, or as it is streamed.
 */
#ifndef TT_SAMPLE_SAMPLER_H
#define TT_SAMPLE_SAMPLER_H

#include "recording.h"
#include "sample/store.h"
#include "verbs.h"

struct sampler;

/*
 * Prepare the sampling that @options ask for. *@sampler stays NULL if that is none, or if it is
 * impossible and only implied. All the other calls do nothing for NULL.
 */
int sampler_open(struct sampler **sampler, const struct options *options,
		 const struct tt_status *status, const struct recording *recording);
int sampler_start(struct sampler *s);

/* Wait until the store has all samples so far. With @stop, there are none after them. */
void sampler_flush(struct sampler *s, bool stop);

/* The time before which no more samples will come into the store. */
u64 sampler_horizon(struct sampler *s);

/* As store_take() and store_gaps(). */
struct sample *sampler_take(struct sampler *s, u64 since, u64 until);
void sampler_gaps(struct sampler *s, u64 since, u64 until, char **gaps);

#endif
