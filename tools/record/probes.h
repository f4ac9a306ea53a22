/* SPDX-License-Identifier: GPL-2.0 */
/* The probes of tt record: from the arguments of -p into a recording. */
#ifndef TT_PROBES_H
#define TT_PROBES_H

#include "record/definition.h"
#include "recording.h"

/**
 * struct probe_set - the probes that one argument of -p has given
 * @definition: that argument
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

struct probes {
	struct probe_set *sets;
	size_t count;
};

/* Parse the arguments and expand their globs. This changes nothing in the kernel. */
int probes_prepare(struct probes *p, char **arguments, size_t count);

/* Add the probes to @r, and tell the user what was left out and what the module warns of. */
int probes_add(struct probes *p, struct recording *r);

#endif
