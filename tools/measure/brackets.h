/* SPDX-License-Identifier: GPL-2.0 */
/* Brackets are two probes that read the counter, one just before a site and one just after. */
#ifndef TT_BRACKETS_H
#define TT_BRACKETS_H

#include "measure/meter.h"

/* Their addresses. */
struct brackets {
	uint64_t open;
	uint64_t close;
};

/* A series of passes ends when it has @passes, or when it has a few and @ms have gone by. */
struct effort {
	unsigned int passes;
	unsigned int ms;
};

/* Run one of the module's commands that watch the address @site. Returns as meter_ask() does. */
char *brackets_watch(struct meter *m, const char *command, struct brackets b, uint64_t site,
		     struct effort effort);

/* Find brackets such that what is running now gets from one to the other only through @site. */
int brackets_find(struct meter *m, const struct function *f, const struct insn *site,
		  struct brackets *found);

#endif
