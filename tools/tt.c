// SPDX-License-Identifier: GPL-2.0
/* tt: set probes, capture traces, and measure what a probe costs. This is its command line. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/event.h"
#include "common/parse/def.h"
#include "record/events.h"
#include "verbs.h"

#define SYMBOL_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"

#define USAGE_STATUS	2

/* The options that have no letter. */
enum { JSON = 256, REPEAT, STREAM };

enum operand { NO_SITE, OPTIONAL_SITE, NEEDS_SITE, DEFINITIONS, INPUT };

static const struct verb {
	const char *name;
	int (*run)(const struct options *options);
	const char *letters;	/* its options, for getopt */
	enum operand operand;
	const char *usage;
	const char *summary;
	const char *details;
} verbs[] = {
	{
		"record", record_main, "-:he:p:FP:b:o:", NO_SITE,
		"record [-e EVENTS]... [-p DEFINITION]... [-F | -P PID] [-b SLOTS] [--stream | --repeat N] [-o FILE] [-- COMMAND]",
		"set probes, run a command or wait, and save the trace",
		"Without COMMAND, wait until the trace freezes, or for Ctrl-C.\n\n"
		"  -e, --event EVENTS      tracepoints, with commas between them: the sets sched, irq,\n"
		"                          syscalls, block, net and work, or SYSTEM:EVENT, as in 'ext4:*'\n"
		"  -p, --probe DEFINITION  a line for /proc/timetrace_probes, such as\n"
		"                            'r:slow ext4_sync_file if $duration > 5ms do freeze'\n"
		"                          or just a function or a glob: 'p:vfs_read', 'r:ext4_*'\n"
		"                          with values by name: 'r:vfs_read count file->f_flags $retval'\n"
		"                          or all of them: 'r:ext4_* $arg* $retval'\n"
		"  -F, --follow            only COMMAND and its descendants; sched, irq and block stay whole\n"
		"  -P, --pid PID           the same for that process; without COMMAND, stop when it ends\n"
		"  -b, --buffer SLOTS      the size of each CPU's ring, in slots of 32 bytes, for this run\n"
		"      --stream            drain the rings while recording, into a binary trace for tt print\n"
		"      --repeat N          at each of N freezes, save FILE.1, FILE.2, ... and record again\n"
		"  -o, --output FILE       where to save (default: timetrace.tt; - is standard output)\n",
	}, {
		"print", print_main, "-:h", INPUT,
		"print FILE",
		"print the binary trace of \"record --stream\" as text",
		"FILE may be - for standard input. On a pipe, events come out as they happen. This\n"
		"needs neither root nor the module, and reads the traces of any architecture.\n",
	}, {
		"recover", recover_main, "-:ho:", INPUT,
		"recover DUMP... [-o FILE]",
		"get the trace out of a dump of a machine's memory",
		"DUMP is /proc/vmcore, a file from makedumpfile, or a hypervisor's dump of a guest. This\n"
		"needs no debug information and no module, and reads the dumps of other architectures.\n"
		"For a dump from \"makedumpfile --split\", name all its parts.\n\n"
		"  -o, --output FILE       where to save (default: standard output)\n",
	}, {
		"resolve", resolve_main, "-:h", DEFINITIONS,
		"resolve DEFINITION...",
		"print the lines for /proc/timetrace_probes that \"record -p\" would write",
		"Globs are expanded, and names become offsets and types, which are right only for the\n"
		"running kernel's build. This needs neither root nor the module.\n",
	}, {
		"overhead", overhead_main, "-:ho:", OPTIONAL_SITE,
		"overhead [SYMBOL+OFFSET] [--json] [-o FILE] [-- COMMAND]",
		"measure what a probe costs, as a trap and as a branch",
		"Without a site, use a built-in one. With one, time whatever passes it. COMMAND is\n"
		"run again whenever it ends, and is terminated when the measurement is complete.\n\n"
		"      --json              print the result as JSON\n"
		"  -o, --output FILE       save the samples too, as a trace for \"ttreport compare\"\n",
	}, {
		"sites", sites_main, "-:h", NEEDS_SITE,
		"sites SYMBOL",
		"list the mechanism that each instruction would get, and why",
		"SYMBOL is a kernel function, or MODULE:FUNCTION. Each of its instructions gets a\n"
		"probe for a moment.\n",
	}, {
		"status", status_main, "-:h", NO_SITE,
		"status",
		"show the state of the module",
		"This does not freeze the trace.\n",
	},
};

static __printf(2, 3) int usage_error(const struct verb *verb, const char *fmt, ...)
{
	va_list args;

	fputs("tt: ", stderr);
	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	if (verb)
		fprintf(stderr, "\nUsage: tt %s\n", verb->usage);
	else
		fputs("\nTry \"tt --help\".\n", stderr);
	return -1;
}

static void print_help(const struct verb *about)
{
	size_t i;

	if (about) {
		printf("Usage: tt %s\n\n%c%s.\n%s", about->usage, toupper(*about->summary),
		       about->summary + 1, about->details);
		return;
	}
	puts("Usage: tt VERB [ARGUMENTS]\n\nTrace the kernel with the timetrace module. Needs root.\n");
	for (i = 0; i < ARRAY_SIZE(verbs); i++)
		printf("  tt %s\n      %s\n", verbs[i].usage, verbs[i].summary);
	puts("\nSee \"tt VERB --help\", \"tt --version\" and tt(1).");
}

static const struct verb *verb_named(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(verbs); i++) {
		if (!strcmp(verbs[i].name, name))
			return &verbs[i];
	}
	usage_error(NULL, "unknown verb \"%s\"; use record, print, recover, resolve, overhead, sites or status", name);
	return NULL;
}

static bool takes_command(const struct verb *verb)
{
	return verb->run == record_main || verb->run == overhead_main;
}

static int parse_site(const struct verb *verb, struct options *options, const char *site)
{
	size_t len = strcspn(site, "+");
	char *end;

	if (verb->operand == NO_SITE || verb->operand == INPUT || options->symbol)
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

static int parse_record_option(const struct verb *verb, struct options *options, int letter)
{
	switch (letter) {
	case 'F':
		options->follow = true;
		return 0;
	case STREAM:
		options->stream = true;
		return 0;
	case 'P':
		if (options->pid)
			return usage_error(verb, "-P can be given only once");
		if (parse_number(optarg, 1, INT32_MAX, (unsigned int *)&options->pid))
			return 0;
		return usage_error(verb, "-P needs the number of a process, not \"%s\"", optarg);
	case 'b':
		if (parse_number(optarg, TT_MIN_SLOTS, TT_MAX_SLOTS, &options->slots))
			return 0;
		return usage_error(verb, "-b needs a number of slots from %d to %d, not \"%s\"",
				   TT_MIN_SLOTS, TT_MAX_SLOTS, optarg);
	case REPEAT:
		if (parse_number(optarg, 1, INT32_MAX, &options->repeat))
			return 0;
		return usage_error(verb, "--repeat needs a number of freezes, not \"%s\"", optarg);
	case 'e':
		return add_events(verb, options, optarg);
	}
	return add_definition(verb, options, optarg);
}

/* @letter is what getopt made of @word. */
static int parse_option(const struct verb *verb, struct options *options, int letter,
			const char *word)
{
	if (letter == 1 && verb->operand == DEFINITIONS)
		return add_definition(verb, options, optarg);
	if (letter == 1 && verb->operand == INPUT && (!options->input_count || verb->run == recover_main))
		APPEND(options->inputs, options->input_count) = optarg;
	else if (letter == 1)
		return parse_site(verb, options, optarg);
	else if (letter == ':')
		return usage_error(verb, "%s needs an argument", word);
	else if (letter == JSON && verb->run == overhead_main)
		options->json = true;
	else if (letter == 'o' && strchr(verb->letters, 'o'))
		options->output = optarg;
	else if (letter == '?' || letter == JSON || verb->run != record_main)
		return usage_error(verb, "%s has no option %s", verb->name, word);
	else
		return parse_record_option(verb, options, letter);
	return 0;
}

static int check_options(const struct verb *verb, const struct options *options)
{
	if (options->command && !takes_command(verb))
		return usage_error(verb, "%s runs no command", verb->name);
	if (verb->operand == NEEDS_SITE && !options->symbol)
		return usage_error(verb, "%s needs a function's name", verb->name);
	if (verb->operand == DEFINITIONS && !options->definition_count)
		return usage_error(verb, "%s needs a definition", verb->name);
	if (verb->operand == INPUT && !options->input_count)
		return usage_error(verb, "%s needs a file%s", verb->name,
				   verb->run == print_main ? ", or - for standard input" : "");
	if (options->stream && options->repeat)
		return usage_error(verb, "give --stream or --repeat, not both");
	if (options->follow && options->pid)
		return usage_error(verb, "give -F or -P, not both");
	if (options->follow && !options->command)
		return usage_error(verb, "-F needs a command after \"--\"; for a running process, use -P");
	if (verb->run == overhead_main && options->output && !strcmp(options->output, "-"))
		return usage_error(verb, "standard output has the result; give -o a file");
	return 0;
}

/* @argv starts with the verb's name. Returns the exit status. */
static int run_verb(const struct verb *verb, int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "buffer", required_argument, NULL, 'b' },
		{ "event", required_argument, NULL, 'e' },
		{ "follow", no_argument, NULL, 'F' },
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, JSON },
		{ "output", required_argument, NULL, 'o' },
		{ "p", required_argument, NULL, 'p' },	/* short for --probe, not for --pid */
		{ "pid", required_argument, NULL, 'P' },
		{ "probe", required_argument, NULL, 'p' },
		{ "repeat", required_argument, NULL, REPEAT },
		{ "stream", no_argument, NULL, STREAM },
		{}
	};
	static struct options options;
	const char *word = argv[1];
	int letter;

	while ((letter = getopt_long(argc, argv, verb->letters, long_options, NULL)) != -1) {
		if (letter == 'h') {
			print_help(verb);
			return 0;
		}
		if (parse_option(verb, &options, letter, word))
			return USAGE_STATUS;
		word = argv[optind];
	}
	if (optind < argc)
		options.command = argv + optind;
	return check_options(verb, &options) ? USAGE_STATUS : verb->run(&options);
}

static int run(int argc, char **argv)
{
	const struct verb *verb = NULL;

	if (argc < 2) {
		usage_error(NULL, "no verb; use record, print, recover, resolve, overhead, sites or status");
		return USAGE_STATUS;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("tt " TT_VERSION);
		return 0;
	}
	if (strcmp(argv[1], "--help") && strcmp(argv[1], "-h") && strcmp(argv[1], "help")) {
		verb = verb_named(argv[1]);
		return verb ? run_verb(verb, argc - 1, argv + 1) : USAGE_STATUS;
	}

	if (argc > 2) {
		verb = verb_named(argv[2]);
		if (!verb)
			return USAGE_STATUS;
	}
	print_help(verb);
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
