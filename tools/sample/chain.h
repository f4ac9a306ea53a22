/* SPDX-License-Identifier: GPL-2.0 */
/* From the kernel's addresses, and a program's registers and stack, to the names of the frames. */
#ifndef TT_SAMPLE_CHAIN_H
#define TT_SAMPLE_CHAIN_H

#include "recording.h"
#include "sample/tasks.h"

#define CHAIN_MAX	3900	/* so that a sample fits in a line */

/**
 * struct chain - a sample's frames, innermost first
 * @kernel: how many of them are the kernel's
 * @is_softirq: a softirq was running
 * @is_exec: the program was being replaced
 * @is_cut: the outermost frames did not fit
 * @len: of @text
 * @text: each frame after a ";"
 */
struct chain {
	unsigned int kernel;
	bool is_softirq;
	bool is_exec;
	bool is_cut;
	size_t len;
	char text[CHAIN_MAX];
};

/* Start @chain with the kernel's frames, if any. @ticks is the time of the sample. */
void chain_start(struct chain *chain, const struct perf_sample *sample, u64 ticks,
		 struct recording *module);

/* Add the program's frames. @process is NULL if its mappings are not known. */
void chain_finish(struct chain *chain, const struct perf_sample *sample,
		  const struct process *process);

#endif
