/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The samples of tt record --sample.
 *
 * On each CPU, a timer of the kernel's perf events copies the kernel's call chain, the program's
 * registers and the top of its stack into a buffer. A thread of tt empties the buffers in *rounds*,
 * ten a second. It turns each sample into the message of an event, and keeps only that:
 *
 *	sample pid=THREAD period=NS kernel=FRAMES stack=INNERMOST;...;OUTERMOST
 */
#ifndef TT_SAMPLE_SAMPLER_H
#define TT_SAMPLE_SAMPLER_H

#include "added/source.h"
#include "verbs.h"

/* Prepare the sampling that @options ask for, if any. What is only implied may be impossible. */
int sampler_open(struct source *source, const struct options *options, const struct tt_status *status);

#endif
