/* SPDX-License-Identifier: GPL-2.0 */
/* This tt's own group in /proc/timetrace_probes, which keeps its probes apart from the user's. */
#ifndef TT_GROUP_H
#define TT_GROUP_H

#include <stddef.h>

const char *group_name(void);

/* Have the group removed at the end, however tt ends. */
void group_begin(void);

/* Add the probes that an argument of -p stands for, or die. */
void group_add(const char *text);
void group_remove(void);

/**
 * struct group_state - the group as the module lists it
 * @count: how many probes it has
 * @mechanism: that of the last one
 */
struct group_state {
	size_t count;
	char mechanism[16];
};

struct group_state group_state(void);

#endif
