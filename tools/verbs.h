/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs. Each returns tt's exit status. */
#ifndef TT_VERBS_H
#define TT_VERBS_H

#include <sys/types.h>

#include "record/scope.h"

#define FOR_EVER	UINT32_MAX
#define USAGE_STATUS	2

/* A part of tt that takes a stream from the pipe @fd. record_main() closes that, and sets @has_all. */
struct consumer {
	int fd;
	bool has_all;
};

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
 * @scope: -F, -P, --cgroup and --cpus
 * @slots: -b, or 0
 * @stream: --stream
 * @name: --name, or the operand of tt save; or NULL
 * @freeze_on: --freeze-on, or NULL
 * @repeat: --repeat, with %FOR_EVER for its 0; or 0
 * @keep: --keep, or 0
 * @sample: the samples a second on each CPU, or 0
 * @sample_is_given: by --sample, and not only implied
 * @by: --by, as an &enum by
 * @interval: --interval, or 0
 * @consumer: in place of @output; or NULL
 * @inputs: the file for tt print, those for tt recover, or the functions for tt hist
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
	struct scope_options scope;
	unsigned int slots;
	bool stream;
	const char *name;
	const char *freeze_on;
	unsigned int repeat;
	unsigned int keep;
	unsigned int sample;
	bool sample_is_given;
	unsigned int by;
	double interval;
	struct consumer *consumer;
	char **inputs;
	size_t input_count;
	char **command;
};

/* Does the recording need the names of the tasks? */
static inline bool names_tasks(const struct options *options)
{
	return options->event_count || options->sample;
}

/* Does it collect the events of programs? */
static inline bool watches_programs(const struct options *options)
{
	return (options->command || options->scope.pid_count) && !options->consumer;
}

/* A recording with a name may be there for tt save alone. */
static inline bool saves_itself(const struct options *options)
{
	return options->output || options->consumer || !options->name;
}

int record_main(const struct options *options);
int save_main(const struct options *options);
int hist_main(const struct options *options);
int print_main(const struct options *options);
int recover_main(const struct options *options);
int resolve_main(const struct options *options);
int overhead_main(const struct options *options);
int sites_main(const struct options *options);
int status_main(const struct options *options);
int doctor_main(const struct options *options);

/* "tt --columns" is private to the scripts, and has a command line of its own. */
int columns_main(int argc, char **argv);

#endif
