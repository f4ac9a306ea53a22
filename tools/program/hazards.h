/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a return probe would break a program. The kernel puts the address of a hook in place
 * of the call's return address, and keeps the hooked calls of a thread in one stack. So
 * nothing else may look at that address, and calls must end in the reverse of their order.
 * longjmp() is safe: the kernel drops the calls that it has left. An unwinder that only needs
 * to stop at the hook still reads its code, which ppc64 and newer arm64 CPUs do not allow.
 */
#ifndef TT_PROGRAM_HAZARDS_H
#define TT_PROGRAM_HAZARDS_H

#include "program/file.h"

/* Why no function of @p can have a return probe, as a draft(); or NULL. */
char *hazard_of_program(const struct program *p, bool is_nothrow);

/*
 * The module leaves the calls of a process alone if that has loaded libgcc_s. But some allocators
 * load it into any program, where it then shows nothing. Is @p a program like that?
 */
bool is_excused_from_unwinder(const struct program *p);

/* Why the function at @entry cannot, or NULL. @first is the first of its symbols in @p. */
const char *hazard_of_function(const struct program *p, const struct program_symbol *first,
			       u64 entry);

#endif
