// SPDX-License-Identifier: GPL-2.0
/* tt sites: the mechanism that each instruction of a function would get. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "module.h"
#include "process.h"
#include "tt.h"

#if defined(__powerpc64__)
#define THIS_ARCH	PPC64
#elif defined(__aarch64__)
#define THIS_ARCH	ARM64
#else
#define THIS_ARCH	X86_64
#endif

struct function survey_site(const char *symbol, uint64_t offset)
{
	/* As perf probe writes it, the offset is what finds the function. */
	bool from_text = !strcmp(symbol, "_text") || !strcmp(symbol, "_stext");
	struct function f = { .arch = THIS_ARCH, .optprobes = optimization() >= 0 };
	char *reply;

	set_optimization(true);
	reply = measure("survey %s %" PRIx64, symbol, from_text ? offset : 0);
	function_parse(&f, reply);
	free(reply);

	if (!from_text) {
		f.entry = f.site;
		f.site = offset ?: f.entry;
	}
	return f;
}

static void print_line(uint64_t offset, enum mechanism mechanism, const char *why)
{
	printf("+0x%-6" PRIx64 " %-*s%s\n", offset, *why ? 11 : 0, mechanism_names[mechanism], why);
}

int tt_sites(const struct options *options)
{
	size_t counts[MECHANISMS] = {};
	const struct insn *insn;
	struct function f;

	measure_begin();
	f = survey_site(options->symbol, options->offset);
	undo_now();

	printf("%-9s %-10s %s\n", "offset", "mechanism", "why");
	for (insn = f.insns; insn < f.insns + f.count; insn++) {
		const struct insn *real = insn->offset ? insn : insn_at(&f, f.entry) ?: insn;
		const char *why = why_no_branch(&f, real);
		char moved[64];

		if (real != insn) {
			snprintf(moved, sizeof(moved), "a probe here goes to the %s at +0x%" PRIx64,
				 real->mechanism == FTRACE ? "ftrace site" : "entry", f.entry);
			why = moved;
		}
		print_line(insn->offset, real->mechanism, why);
		counts[real->mechanism]++;
	}

	note("%s has %zu instructions: %zu branch, %zu trap, %zu ftrace, %zu refused", f.name,
	     f.count, counts[BRANCH], counts[TRAP], counts[FTRACE], counts[NONE]);
	if (!optimization())
		note("%s is 0, so for now every branch would be a trap", SYSCTL_FILE);
	return 0;
}
