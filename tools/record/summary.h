/* SPDX-License-Identifier: GPL-2.0 */
/* What tt record says about its trace and its probes at the end. */
#ifndef TT_SUMMARY_H
#define TT_SUMMARY_H

#include "record/probes.h"
#include "record/save.h"

/* Name the probes that had no hit, missed hits or left calls unfinished, with a likely cause. */
void summarize_probes(const struct probes *p, const struct report *report, bool is_scoped);

/**
 * struct saved - a trace that has been saved
 * @name: where
 * @is_stream: it was drained
 * @is_in_doubt: tt has not seen it being recorded
 * @has_mark: as save_trace() sets it
 * @gaps: why it may lack events that it does not count; each reason has a NUL
 * @gaps_size: their size
 */
struct saved {
	const char *name;
	bool is_stream;
	bool is_in_doubt;
	bool has_mark;
	char *gaps;
	size_t gaps_size;
};

void summarize_counts(const struct report *report, const struct saved *saved);
void summarize_gaps(const struct saved *saved);

#endif
