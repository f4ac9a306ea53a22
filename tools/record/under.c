// SPDX-License-Identifier: GPL-2.0
#include "names/clauses.h"
#include "process.h"
#include "record/under.h"

#define BATCH	2048	/* callees in a request; Ctrl-C waits for one */

/* Where BTF does not tell what a function returns, its register may still hold an error. */
static const char *result_type(const struct line *line)
{
	const char *result = strstr(line->text, "$retval");

	return !result ? NULL : strchr(result, ':') ? strchr(result, ':') + 1 : "errno";
}

static int expand_returns(struct definition *d, const char *site, const char *label,
			  struct kernel *kernel)
{
	const char *problem = definition_parse(d, format("r %s $retval", site));

	d->label = format("%s", label);
	d->origin = FROM_UNDER;
	if (problem || *d->suffix || d->offset || strpbrk(site, " \t"))
		return fail("%s: %s", label, problem ?: "give only the name of a function");
	return expand(d, kernel);
}

int under_prepare(struct under *u, struct definition *root, const char *function,
		  struct kernel *kernel)
{
	struct definition all;

	if (expand_returns(root, function, format("--under %s", function), kernel))
		return -1;
	for (struct line *line = root->lines; line < root->lines + root->count; line++)
		if (result_type(line) && !strchr(strstr(line->text, "$retval"), ':'))
			extend(&line->text, ":%s", result_type(line));

	progress("listing the kernel's functions");
	if (expand_returns(&all, "*", "--under", kernel))
		return -1;
	for (const struct line *line = all.lines; line < all.lines + all.count; line++) {
		const char *type = result_type(line);
		struct tt_arg result = type ? check_type(type) : (struct tt_arg){};

		APPEND(u->callees, u->count) = (struct tt_callee){
			line->address, (uintptr_t)line->name, result.field.style, result.size,
		};
	}
	progress_end();
	return 0;
}

int under_begin(const struct under *u, struct recording *r)
{
	if (!u->callees || recording_try_with(r, TT_UNDER, u->depth))
		return 0;
	return fail("--under: %s", r->refusal.reason);
}

int under_add_callees(struct under *u, struct recording *r)
{
	bool done = true;

	for (size_t i = 0; i < u->count && done && !stop_signal; i += BATCH) {
		progress("attaching to functions: %zu of %zu", i, u->count);
		done = recording_try(r, &(struct tt_request){
			.kind = TT_ADD_CALLEES, .in = (uintptr_t)(u->callees + i),
			.in_size = min_t(size_t, BATCH, u->count - i) * sizeof(*u->callees),
		});
	}
	progress_end();
	return stop_signal ? -1 : done ? 0 : fail("--under: %s", r->refusal.reason);
}
