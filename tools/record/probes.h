/* SPDX-License-Identifier: GPL-2.0 */
/* The probes of tt record: from the arguments of -e and -p into a recording. */
#ifndef TT_PROBES_H
#define TT_PROBES_H

#include "record/under.h"
#include "verbs.h"

/**
 * struct probe_set - the probes that one definition has given
 * @definition: that definition
 * @first: the index of its first probe in the recording's report
 * @count: how many probes it has there
 * @warned: the module had a warning about it
 */
struct probe_set {
	struct definition definition;
	size_t first;
	size_t count;
	bool warned;
};

/**
 * struct probes - all the probes of a recording
 * @sets: those of -e SET come first
 * @count: entries in @sets
 * @batches_returns: this kernel attaches many return probes at once
 * @under: for --under, whose root is the last of @sets
 */
struct probes {
	struct probe_set *sets;
	size_t count;
	bool batches_returns;
	struct under under;
};

/* Parse the arguments, and expand their globs and names. This changes nothing in the kernel. */
int probes_prepare(struct probes *p, const struct options *options, const struct tt_status *status);

/* Add the probes to @r, and tell the user what was left out and what the module warns of. */
int probes_add(struct probes *p, struct recording *r);

#endif
