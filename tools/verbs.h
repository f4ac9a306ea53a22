/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs. Each returns tt's exit status. */
#ifndef TT_VERBS_H
#define TT_VERBS_H

#include <sys/types.h>

#include "util.h"

/**
 * struct options - the command line
 * @symbol: the site's "[MODULE:]SYMBOL", or NULL
 * @offset: the site's offset
 * @output: -o, or NULL
 * @json: --json
 * @definitions: the argument of each -p, or the operands of tt resolve
 * @definition_count: entries in @definitions
 * @events: the arguments of -e, cut at their commas
 * @event_count: entries in @events
 * @under: --under, or NULL
 * @depth: --depth, or 0
 * @follow: -F
 * @pid: -P, or 0
 * @slots: -b, or 0
 * @stream: --stream
 * @repeat: --repeat, or 0
 * @sample: the samples a second on each CPU, or 0
 * @sample_is_given: by --sample, and not only implied
 * @inputs: the file for tt print, or those for tt recover
 * @input_count: entries in @inputs
 * @command: what follows "--", or NULL
 */
struct options {
	char *symbol;
	uint64_t offset;
	const char *output;
	bool json;
	char **definitions;
	size_t definition_count;
	char **events;
	size_t event_count;
	const char *under;
	unsigned int depth;
	bool follow;
	pid_t pid;
	unsigned int slots;
	bool stream;
	unsigned int repeat;
	unsigned int sample;
	bool sample_is_given;
	char **inputs;
	size_t input_count;
	char **command;
};

/* Does the recording need the names of the tasks? */
static inline bool names_tasks(const struct options *options)
{
	return options->event_count || options->sample;
}

int record_main(const struct options *options);
int print_main(const struct options *options);
int recover_main(const struct options *options);
int resolve_main(const struct options *options);
int overhead_main(const struct options *options);
int sites_main(const struct options *options);
int status_main(const struct options *options);

/* "tt --columns" is private to the scripts, and has a command line of its own. */
int columns_main(int argc, char **argv);

#endif
