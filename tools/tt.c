// SPDX-License-Identifier: GPL-2.0
/* tt: set probes, capture traces, and measure what a probe costs. This is its command line. */
#include <ctype.h>
#include <getopt.h>

#include "common/event.h"
#include "common/parse/def.h"
#include "help.inc"	/* made from docs/tt.md */
#include "hist/table.h"
#include "record/events.h"
#include "verbs.h"
#include "words.h"

#define SYMBOL_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"

#define VERBS		"record, save, hist, print, recover, resolve, overhead, sites, status or doctor"

#define DELAYS_HZ	999	/* not in step with anything that has a round period */
#define MAX_HZ		100000	/* the kernel's timer is no quicker */

#define LEAST_INTERVAL	0.1

/* The options that have no letter. */
enum { JSON = 256, REPEAT, SAMPLE, STREAM, UNDER, DEPTH, NAME, KEEP, FREEZE_ON, OPTIONS, BY, INTERVAL };

enum operand { NO_SITE, OPTIONAL_SITE, NEEDS_SITE, DEFINITIONS, INPUT, RECORDING };

static const struct verb {
	const char *name;
	int (*run)(const struct options *options);
	const char *letters;	/* its options, for getopt */
	enum operand operand;
	const char *help;	/* its first line is the usage */
} verbs[] = {
	{ "record", record_main, "-:he:p:FP:b:o:", NO_SITE, HELP_TT_RECORD },
	{ "save", save_main, "-:ho:", RECORDING, HELP_TT_SAVE },
	{ "hist", hist_main, "-:hFP:b:", INPUT, HELP_TT_HIST },
	{ "print", print_main, "-:h", INPUT, HELP_TT_PRINT },
	{ "recover", recover_main, "-:ho:", INPUT, HELP_TT_RECOVER },
	{ "resolve", resolve_main, "-:h", DEFINITIONS, HELP_TT_RESOLVE },
	{ "overhead", overhead_main, "-:ho:", OPTIONAL_SITE, HELP_TT_OVERHEAD },
	{ "sites", sites_main, "-:h", NEEDS_SITE, HELP_TT_SITES },
	{ "status", status_main, "-:h", NO_SITE, HELP_TT_STATUS },
	{ "doctor", doctor_main, "-:h", NO_SITE, HELP_TT_DOCTOR },
};

/* Returns the exit status. */
static __printf(2, 3) int usage_error(const struct verb *verb, const char *fmt, ...)
{
	va_list args;

	fputs("tt: ", stderr);
	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	if (verb)
		fprintf(stderr, "\n%.*s\n", (int)strcspn(verb->help, "\n"), verb->help);
	else
		fputs("\nTry \"tt --help\".\n", stderr);
	return USAGE_STATUS;
}

static const struct verb *verb_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		if (!strcmp(verbs[i].name, name))
			return &verbs[i];
	}
	usage_error(NULL, "unknown verb \"%s\"; use " VERBS, name);
	return NULL;
}

static bool takes_command(const struct verb *verb)
{
	return verb->run == record_main || verb->run == hist_main || verb->run == overhead_main;
}

static int parse_site(const struct verb *verb, struct options *options, const char *site)
{
	size_t len = strcspn(site, "+");
	char *end;

	if ((verb->operand != OPTIONAL_SITE && verb->operand != NEEDS_SITE) || options->symbol)
		return usage_error(verb, "unexpected argument \"%s\"%s", site,
				   takes_command(verb) ? "; a command goes after \"--\"" : "");
	if (strstr(site, "%return"))
		return usage_error(verb,
				   "a site is one instruction, so %%return does not apply; \"tt sites %.*s\" marks the offsets at which the function returns, and \"tt overhead SYMBOL+OFFSET\" measures one. Plain \"tt overhead\" gives the cost of a return probe",
				   (int)strcspn(site, "+%"), site);
	if (!len || len > TT_PROBE_SYMBOL_LEN || strspn(site, SYMBOL_CHARACTERS ":") < len)
		return usage_error(verb, "\"%s\" is not of the form [MODULE:]SYMBOL[+OFFSET]", site);
	options->symbol = format("%.*s", (int)len, site);
	if (!site[len])
		return 0;

	errno = 0;
	options->offset = strtoull(site + len + 1, &end, 0);
	if (!isdigit((unsigned char)site[len + 1]) || *end || errno)
		return usage_error(verb, "bad offset \"%s\"; write it in decimal, or in hex after 0x",
				   site + len + 1);
	return 0;
}

/* Only what is no definition at all is a usage error. tt record reports the other faults. */
static int add_definition(const struct verb *verb, struct options *options, char *text)
{
	struct definition d;
	const char *problem = definition_parse(&d, text);

	if (!d.kind)
		return usage_error(verb, "%s: %s", d.label, problem);
	APPEND(options->definitions, options->definition_count) = text;
	return 0;
}

static int add_events(const struct verb *verb, struct options *options, char *list)
{
	char *word;

	while ((word = strsep(&list, ","))) {
		const char *problem = events_check(word);

		if (problem)
			return usage_error(verb, "-e '%s': %s", word, problem);
		APPEND(options->events, options->event_count) = word;
	}
	return 0;
}

static bool parse_number(const char *text, u64 least, u64 most, unsigned int *result)
{
	u64 number;

	if (kstrtoull(text, 10, &number) || number < least || number > most)
		return false;
	*result = number;
	return true;
}

static int parse_name(const struct verb *verb, struct options *options, const char *name)
{
	options->name = name;
	if (!*name || strlen(name) > TT_RECORDING_NAME_LEN || name[strspn(name, TT_NAME_CHARACTERS)])
		return usage_error(verb, "a recording's name is 1 to %d letters, digits, '_', '-' and '.', and not \"%s\"",
				   TT_RECORDING_NAME_LEN, name);
	return 0;
}

static int parse_record_option(const struct verb *verb, struct options *options, int letter)
{
	const char *problem;

	switch (letter) {
	case 'F':
	case 'P':
	case SCOPE_CGROUP:
	case SCOPE_CPUS:
		problem = scope_parse(&options->scope, letter, optarg);
		return problem ? usage_error(verb, "%s", problem) : 0;
	case STREAM:
		options->stream = true;
		return 0;
	case 'b':
		if (parse_number(optarg, TT_MIN_SLOTS, TT_MAX_SLOTS, &options->slots))
			return 0;
		return usage_error(verb, "-b needs a number of slots from %d to %d, not \"%s\"",
				   TT_MIN_SLOTS, TT_MAX_SLOTS, optarg);
	case REPEAT:
		if (!parse_number(optarg, 0, INT32_MAX, &options->repeat))
			return usage_error(verb, "--repeat needs a number of freezes, or 0 for no end, not \"%s\"",
					   optarg);
		options->repeat = options->repeat ?: FOR_EVER;
		return 0;
	case KEEP:
		if (parse_number(optarg, 1, INT32_MAX, &options->keep))
			return 0;
		return usage_error(verb, "--keep needs a number of files, not \"%s\"", optarg);
	case NAME:
		return parse_name(verb, options, optarg);
	case FREEZE_ON:
		options->freeze_on = options->freeze_on ? format("%s,%s", options->freeze_on, optarg) : optarg;
		if (strlen(options->freeze_on) < TT_FREEZE_ON_SIZE)
			return 0;
		return usage_error(verb, "--freeze-on takes a list of up to %d bytes", TT_FREEZE_ON_SIZE - 1);
	case SAMPLE:
		options->sample_is_given = true;
		if (parse_number(optarg, 0, MAX_HZ, &options->sample))
			return 0;
		return usage_error(verb, "--sample needs a rate from 0 to %d Hz, not \"%s\"", MAX_HZ, optarg);
	case UNDER:
		if (options->under)
			return usage_error(verb, "--under can be given only once; it takes a glob");
		options->under = optarg;
		return 0;
	case DEPTH:
		if (parse_number(optarg, 1, TT_MAX_DEPTH, &options->depth))
			return 0;
		return usage_error(verb, "--depth needs a number from 1 to %d, not \"%s\"",
				   TT_MAX_DEPTH, optarg);
	case 'e':
		return add_events(verb, options, optarg);
	}
	return add_definition(verb, options, optarg);
}

static int parse_hist_option(const struct verb *verb, struct options *options, int letter, const char *word)
{
	static const char * const keys[] = { [BY_COMM] = "comm", [BY_PID] = "pid", [BY_CPU] = "cpu" };
	char *end;

	switch (letter) {
	case BY:
		for (options->by = BY_COMM; options->by < ARRAY_SIZE(keys); options->by++)
			if (!strcmp(optarg, keys[options->by]))
				return 0;
		return usage_error(verb, "--by needs comm, pid or cpu, not \"%s\"", optarg);
	case INTERVAL:
		options->interval = strtod(optarg, &end);
		if (!*end && options->interval >= LEAST_INTERVAL && options->interval <= INT32_MAX)
			return 0;
		return usage_error(verb, "--interval needs a number of seconds from %g on, not \"%s\"",
				   LEAST_INTERVAL, optarg);
	case 'F':
	case 'P':
	case 'b':
	case SCOPE_CGROUP:
	case SCOPE_CPUS:
		return parse_record_option(verb, options, letter);
	}
	return usage_error(verb, "%s has no option %s", verb->name, word);
}

/* @letter is what getopt made of @word. */
static int parse_option(const struct verb *verb, struct options *options, int letter,
			const char *word)
{
	if (letter == 1 && verb->operand == DEFINITIONS)
		return add_definition(verb, options, optarg);
	if (letter == 1 && verb->operand == RECORDING && !options->name)
		return parse_name(verb, options, optarg);
	if (letter == 1 && verb->operand == INPUT && (!options->input_count || verb->run != print_main))
		APPEND(options->inputs, options->input_count) = optarg;
	else if (letter == 1)
		return parse_site(verb, options, optarg);
	else if (letter == ':')
		return usage_error(verb, "%s needs an argument", word);
	else if (letter == JSON && verb->run == overhead_main)
		options->json = true;
	else if (letter == 'o' && strchr(verb->letters, 'o'))
		options->output = optarg;
	else if (verb->run == hist_main)
		return parse_hist_option(verb, options, letter, word);
	else if (letter == '?' || letter == JSON || letter == BY || letter == INTERVAL ||
		 verb->run != record_main)
		return usage_error(verb, "%s has no option %s", verb->name, word);
	else
		return parse_record_option(verb, options, letter);
	return 0;
}

static int check_options(const struct verb *verb, const struct options *options)
{
	const char *problem = scope_check(&options->scope, options->command);

	if (options->command && !takes_command(verb))
		return usage_error(verb, "%s runs no command", verb->name);
	if (verb->operand == NEEDS_SITE && !options->symbol)
		return usage_error(verb, "%s needs a function's name", verb->name);
	if (verb->operand == DEFINITIONS && !options->definition_count)
		return usage_error(verb, "%s needs a definition", verb->name);
	if (verb->operand == INPUT && !options->input_count)
		return usage_error(verb, "%s needs a %s%s", verb->name, verb->run == hist_main ? "function" : "file",
				   verb->run == print_main ? ", or - for standard input" : "");
	if (options->stream && options->repeat)
		return usage_error(verb, "give --stream or --repeat, not both");
	if (verb->operand == RECORDING && !options->name)
		return usage_error(verb, "%s needs a recording's name", verb->name);
	if (options->keep && !options->repeat)
		return usage_error(verb, "--keep needs --repeat");
	if (options->name && !options->output && (options->stream || options->repeat))
		return usage_error(verb, "with --name, %s needs -o", options->stream ? "--stream" : "--repeat");
	if (options->depth && !options->under)
		return usage_error(verb, "--depth needs --under");
	if (problem)
		return usage_error(verb, "%s", problem);
	if (verb->run == overhead_main && options->output && !strcmp(options->output, "-"))
		return usage_error(verb, "standard output has the result; give -o a file");
	return 0;
}

/* Put the words of the file that --options names before those that getopt has yet to see. */
static int insert_file(const struct verb *verb, int *argc, char ***argv)
{
	static bool has_read;
	char **words = NULL;
	size_t count = 0;

	if (has_read)
		return usage_error(verb, "--options can be given only once");
	has_read = true;
	while (count < (size_t)optind)
		APPEND(words, count) = NULL;
	memcpy(words, *argv, count * sizeof(*words));
	if (words_read(optarg, &words, &count))
		return USAGE_STATUS;
	for (int i = optind; i <= *argc; i++)
		APPEND(words, count) = (*argv)[i];
	*argv = words;
	*argc = count - 1;
	return 0;
}

/* @argv starts with the verb's name. Returns the exit status. */
static int run_verb(const struct verb *verb, int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "buffer", required_argument, NULL, 'b' },
		{ "b", required_argument, NULL, 'b' },	/* short for --buffer, not for --by */
		{ "by", required_argument, NULL, BY },
		{ "cgroup", required_argument, NULL, SCOPE_CGROUP },
		{ "cpus", required_argument, NULL, SCOPE_CPUS },
		{ "depth", required_argument, NULL, DEPTH },
		{ "event", required_argument, NULL, 'e' },
		{ "f", no_argument, NULL, 'F' },		/* short for --follow, not for --freeze-on */
		{ "follow", no_argument, NULL, 'F' },
		{ "freeze-on", required_argument, NULL, FREEZE_ON },
		{ "help", no_argument, NULL, 'h' },
		{ "interval", required_argument, NULL, INTERVAL },
		{ "json", no_argument, NULL, JSON },
		{ "keep", required_argument, NULL, KEEP },
		{ "name", required_argument, NULL, NAME },
		{ "o", required_argument, NULL, 'o' },	/* short for --output, not for --options */
		{ "options", required_argument, NULL, OPTIONS },
		{ "output", required_argument, NULL, 'o' },
		{ "p", required_argument, NULL, 'p' },	/* short for --probe, not for --pid */
		{ "pid", required_argument, NULL, 'P' },
		{ "probe", required_argument, NULL, 'p' },
		{ "repeat", required_argument, NULL, REPEAT },
		{ "s", no_argument, NULL, STREAM },	/* short for --stream, not for --sample */
		{ "sample", required_argument, NULL, SAMPLE },
		{ "stream", no_argument, NULL, STREAM },
		{ "under", required_argument, NULL, UNDER },
		{}
	};
	static struct options options;
	const char *word = argv[1];
	int letter;

	while ((letter = getopt_long(argc, argv, verb->letters, long_options, NULL)) != -1) {
		if (letter == 'h') {
			fputs(verb->help, stdout);
			return 0;
		}
		if (letter == OPTIONS && verb->run == record_main ? insert_file(verb, &argc, &argv) :
		    parse_option(verb, &options, letter, word))
			return USAGE_STATUS;
		word = argv[optind];
	}
	if (optind < argc)
		options.command = argv + optind;
	if (events_has_delays(&options) && !options.sample_is_given)
		options.sample = DELAYS_HZ;
	return check_options(verb, &options) ?: verb->run(&options);
}

static int run(int argc, char **argv)
{
	const struct verb *verb;

	if (argc < 2)
		return usage_error(NULL, "no verb; use " VERBS);
	if (!strcmp(argv[1], "--version")) {
		puts("tt " TT_VERSION);
		return 0;
	}
	if (strcmp(argv[1], "--help") && strcmp(argv[1], "-h") && strcmp(argv[1], "help")) {
		verb = verb_named(argv[1]);
		return verb ? run_verb(verb, argc - 1, argv + 1) : USAGE_STATUS;
	}

	verb = argc > 2 ? verb_named(argv[2]) : NULL;
	if (argc > 2 && !verb)
		return USAGE_STATUS;
	fputs(verb ? verb->help : HELP_TT, stdout);
	return 0;
}

int main(int argc, char **argv)
{
	bool for_scripts = argc > 1 && !strcmp(argv[1], "--columns");
	int status = for_scripts ? columns_main(argc - 1, argv + 1) : run(argc, argv);

	/* A reader that has seen enough, such as head, is no error. */
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE) {
		note("cannot write to standard output: %m");
		return 1;
	}
	return status;
}
