/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs. Each returns tt's exit status. */
#ifndef TT_TT_H
#define TT_TT_H

#include "function.h"

/**
 * struct options - the command line
 * @symbol: the site's "[MODULE:]SYMBOL", or NULL
 * @offset: the site's offset
 * @output: -o, or NULL
 * @json: --json
 * @definitions: each -p
 * @definition_count: how many
 * @command: what follows "--", or NULL
 */
struct options {
	char *symbol;
	uint64_t offset;
	const char *output;
	bool json;
	char **definitions;
	size_t definition_count;
	char **command;
};

int tt_record(const struct options *options);
int tt_overhead(const struct options *options);
int tt_sites(const struct options *options);
int tt_status(const struct options *options);

/* Survey the function that holds a site. Turns optimisation on, so measure_begin() first. */
struct function survey_site(const char *symbol, uint64_t offset);

#endif
