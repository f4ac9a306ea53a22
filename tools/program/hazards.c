// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <fnmatch.h>

#include "program/hazards.h"
#include "sample/arch.h"
#include "sample/elf.h"

#define NOT_CALLED	"it is not entered by a call, and so has no return address"
#define THROWS		"uses exceptions, and one that passes through a return probe ends the program"
#define SWITCHES	"switches between stacks, and doing that beneath a return probe ends the program"
#define UNWINDS		"ends threads or takes backtraces, and on this architecture doing that beneath a return probe ends the program"
#define WALKS		"has a garbage collector that fails at a return probe"

/* Patterns are for fnmatch(), with FNM_EXTMATCH. */
static const struct {
	const char *pattern;
	const char *why;
} functions[] = {
	{ "*(_)@(?(sig)setjmp*|vfork|libc_vfork|getcontext|savectx)", "it can return twice" },
	{ "*(_)@(@(swap|set)context|morestack*|@(jump|ontop)_fcontext)", "it switches to another stack" },
	{ "*(_)@(dl@(open|mopen|sym|vsym|_iterate_phdr)|backtrace|mcount|fentry__|Unwind_*)",
	  "it looks at its return address" },
	{ "@(_start|*.cold?(.*)|__x86_*_thunk*|_@(save|rest)@(gpr|fpr|vr)*)", NOT_CALLED },
};

/*
 * Symbols that show what a file's functions do. Those that a library merely offers to others,
 * as libc does swapcontext(), show nothing; and static programs in C have an unwinder too.
 */
static const struct {
	const char *pattern;
	enum { ANYWHERE, IF_USED, IF_IMPORTED } counts;
	const char *what;
} signs[] = {
	{ "@(_Z|__gxx_personality|rust_eh_personality|__gnat_personality)*", ANYWHERE, THROWS },
	{ "_Unwind_R*", IF_IMPORTED, THROWS },
	{ "@(@(swap|make)context|jump_fcontext|*coroutine_@(switch|transfer))", IF_USED, SWITCHES },
	{ "caml_start_program", ANYWHERE, WALKS },
#ifndef __x86_64__
	{ "@(pthread_@(exit|cancel)|thrd_exit|backtrace)", IF_USED, UNWINDS },
#endif
};

static char *refuse_unless_nothrow(const char *what, const char *sign)
{
	return draft("%s (it has %.80s); use p:, or write SYMBOL%%nothrow if that never happens in a call of this function",
		     what, sign);
}

char *hazard_of_program(const struct program *p, bool is_nothrow)
{
	if (p->is_go)
		return draft("is written in Go, which ends a program that has a return probe on a stack when it moves or scans that; use p:");
	if (is_nothrow)
		return NULL;
	for (const struct program_symbol *s = p->symbols; s < p->symbols + p->count; s++) {
		for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
			bool counts = s->is_imported || signs[i].counts == ANYWHERE ||
				      (signs[i].counts == IF_USED && !p->is_library);

			if (counts && !fnmatch(signs[i].pattern, s->name, FNM_EXTMATCH))
				return refuse_unless_nothrow(signs[i].what, s->name);
		}
	}
	if (p->is_stripped && !p->is_library && elf_section(p->elf, ".gcc_except_table", NULL))
		return refuse_unless_nothrow(THROWS, ".gcc_except_table");
	return NULL;
}

bool is_excused_from_unwinder(const struct program *p)
{
	return !p->is_library && program_needs(p, "lib@(jemalloc|tcmalloc)*") &&
	       !program_needs(p, "lib@(gcc_s|unwind|stdc++|c++|luajit)*");
}

/* Is the stack at @entry as a call leaves it? Only the file's unwind table can deny it. */
static bool is_called(const struct program *p, u64 entry)
{
	Dwarf_Frame *frame;
	bool is_signal;
	size_t count;
	Dwarf_Op *cfa;
	bool called;

	if (dwarf_cfi_addrframe(p->frames, entry, &frame))
		return true;
	called = dwarf_frame_info(frame, NULL, NULL, &is_signal) >= 0 && !is_signal &&
		 !dwarf_frame_cfa(frame, &cfa, &count) && count == 1 && cfa->atom == DW_OP_bregx &&
		 cfa->number == USER_SP && cfa->number2 == CALL_PUSHES;
	free(frame);
	return called;
}

const char *hazard_of_function(const struct program *p, const struct program_symbol *first,
			       u64 entry)
{
	const struct program_symbol *end = p->symbols + p->count;
	GElf_Ehdr head;

	for (const struct program_symbol *s = first; s < end && s->address == first->address; s++)
		for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
			if (!fnmatch(functions[i].pattern, s->name, FNM_EXTMATCH))
				return functions[i].why;
	if (gelf_getehdr(p->elf, &head) && !p->is_library && head.e_entry == first->address)
		return NOT_CALLED;
	return is_called(p, entry) ? NULL : NOT_CALLED;
}
