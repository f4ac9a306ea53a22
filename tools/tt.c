// SPDX-License-Identifier: GPL-2.0
/* tt: set probes, capture traces, and measure what a probe costs. This is its command line. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "definition.h"
#include "probe/parse/def.h"
#include "tt.h"

#define SYMBOL_CHARACTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"

enum operand { NO_SITE, OPTIONAL_SITE, NEEDS_SITE };

static const struct verb {
	const char *name;
	int (*run)(const struct options *options);
	const char *letters;	/* its options, for getopt; one with any takes a command too */
	enum operand operand;
	const char *usage;
	const char *summary;
	const char *details;
} verbs[] = {
	{
		"record", tt_record, "-:hp:o:", NO_SITE,
		"record [-p DEFINITION]... [-o FILE] [-- COMMAND]",
		"set probes, run a command or wait, and save the trace",
		"Without COMMAND, wait until the trace freezes, or for Ctrl-C.\n\n"
		"  -p, --probe DEFINITION  a line for /proc/timetrace_probes, such as\n"
		"                            'r:slow vfs_fsync_range if $duration > 5ms do freeze'\n"
		"                          or just a function or a glob: 'p:vfs_read', 'r:ext4_*'\n"
		"  -o, --output FILE       where to save (default: timetrace.tt; - is standard output)\n",
	}, {
		"overhead", tt_overhead, "-:ho:", OPTIONAL_SITE,
		"overhead [SYMBOL+OFFSET] [--json] [-o FILE] [-- COMMAND]",
		"measure what a probe costs, as a trap and as a branch",
		"Without a site, use a built-in one. With one, time whatever passes it. COMMAND is\n"
		"run again whenever it ends, and is terminated when the measurement is complete.\n\n"
		"      --json              print the result as JSON\n"
		"  -o, --output FILE       save the samples too, as a trace for \"ttreport compare\"\n",
	}, {
		"sites", tt_sites, "-:h", NEEDS_SITE,
		"sites SYMBOL",
		"list the mechanism that each instruction would get, and why",
		"SYMBOL is a kernel function, or MODULE:FUNCTION. Each of its instructions gets a\n"
		"probe for a moment.\n",
	}, {
		"status", tt_status, "-:h", NO_SITE,
		"status",
		"show the state of the module",
		"This does not freeze the trace.\n",
	},
};

static const struct verb *verb;

static __printf(1, 2) _Noreturn void usage_error(const char *fmt, ...)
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
	exit(2);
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
	usage_error("unknown verb \"%s\"; use record, overhead, sites or status", name);
}

static void parse_site(struct options *options, const char *site)
{
	size_t len = strcspn(site, "+");
	char *end;

	if (verb->operand == NO_SITE || options->symbol)
		usage_error("unexpected argument \"%s\"%s", site,
			    strchr(verb->letters, 'o') ? "; a command goes after \"--\"" : "");
	if (!len || len > TT_PROBE_SYMBOL_LEN || strspn(site, SYMBOL_CHARACTERS ":") < len)
		usage_error("\"%s\" is not of the form [MODULE:]SYMBOL[+OFFSET]", site);
	options->symbol = format("%.*s", (int)len, site);
	if (!site[len])
		return;

	errno = 0;
	options->offset = strtoull(site + len + 1, &end, 0);
	if (!isdigit((unsigned char)site[len + 1]) || *end || errno)
		usage_error("bad offset \"%s\"; write it in decimal, or in hex after 0x",
			    site + len + 1);
}

/* Returns false if the user only wanted help. */
static bool parse_options(struct options *options, int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, 'j' },
		{ "output", required_argument, NULL, 'o' },
		{ "probe", required_argument, NULL, 'p' },
		{}
	};
	const char *word = argv[1], *problem;
	int letter;

	for (; (letter = getopt_long(argc, argv, verb->letters, long_options, NULL)) != -1;
	     word = argv[optind]) {
		if (letter == 'h')
			return false;
		if (letter == 1) {
			parse_site(options, optarg);
		} else if (letter == ':') {
			usage_error("%s needs an argument", word);
		} else if (letter == 'j' && verb->run == tt_overhead) {
			options->json = true;
		} else if (!strchr(verb->letters, letter)) {
			usage_error("%s has no option %s", verb->name, word);
		} else if (letter == 'o') {
			options->output = optarg;
		} else {
			struct definition d;

			problem = definition_parse(&d, optarg);
			if (!d.kind)
				usage_error("-p '%s': %s", optarg, problem);
			APPEND(options->definitions, options->definition_count) = optarg;
		}
	}

	if (optind < argc && !strchr(verb->letters, 'o'))
		usage_error("%s runs no command", verb->name);
	if (optind < argc)
		options->command = argv + optind;
	if (verb->operand == NEEDS_SITE && !options->symbol)
		usage_error("%s needs a function's name", verb->name);
	if (verb->run == tt_overhead && options->output && !strcmp(options->output, "-"))
		usage_error("standard output has the result; give -o a file");
	return true;
}

int main(int argc, char **argv)
{
	static struct options options;
	int status = 0;

	if (argc < 2)
		usage_error("no verb; use record, overhead, sites or status");

	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_help(argc > 2 ? verb_named(argv[2]) : NULL);
	} else if (!strcmp(argv[1], "--version")) {
		puts("tt " TT_VERSION);
	} else {
		verb = verb_named(argv[1]);
		if (parse_options(&options, argc - 1, argv + 1))
			status = verb->run(&options);
		else
			print_help(verb);
	}

	/* A reader that has seen enough, such as head, is no error. */
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		die("cannot write to standard output: %m");
	return status;
}
