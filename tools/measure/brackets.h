/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TT_BRACKETS_H
#define TT_BRACKETS_H

#include "function.h"

/* The addresses of the probes that read the counter before a site, and after it. */
struct brackets {
	uint64_t open;
	uint64_t close;
};

/* How long each series is: so many passes, or so many ms if that has given a few. */
struct effort {
	unsigned int passes;
	unsigned int ms;
};

/* The arguments of the module's commands that watch a site. They last until the next call. */
const char *watch(struct brackets b, uint64_t site, struct effort effort);

/* Find brackets that what is running now passes only by way of @site, or die. */
struct brackets find_brackets(const struct function *f, const struct insn *site);

#endif
