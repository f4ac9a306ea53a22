/* SPDX-License-Identifier: GPL-2.0 */
/* Probes on the functions of programs and libraries. */
#ifndef TT_PROGRAM_H
#define TT_PROGRAM_H

#include "record/definition.h"

/*
 * As expand(), for a definition that has a path. Its lines name a descriptor that stays
 * open. To learn their costs, this briefly probes some code of tt's own.
 */
int program_expand(struct definition *d);

/* Why the kernel may not have followed a call, to come after "missed N hits: ". */
#define PROGRAM_WHY_MISSED \
	"a return probe leaves a call alone in a process that has loaded libgcc_s, and on ppc64 and arm64 a library's call in a process with several threads, since an exception or a cancellation in the call would end the program (if there can be none, write SYMBOL%nothrow); also on a signal's own stack, more than 64 calls deep, and with thousands under way"

#endif
