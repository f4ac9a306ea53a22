// SPDX-License-Identifier: GPL-2.0
/*
 * Make the requests of tt, one for each argument, on the private file at descriptor 3.
 *
 * claim [costs]		claim the main rings, or with costs rings of its own
 * stop, open_stream		as in common/request.h
 * start, start_all		the second does not ignore this process
 * scope PID			0 is for this process's children
 * probe DEFINITION		weigh it and add it
 * try FILE			add the definitions in FILE, but those that are refused
 * vouch				say of later probes that their parameters are all in registers
 * under DEPTH			later probes are roots
 * callee ADDRESS NAME		add one
 * note_callees
 * undo PATH TEXT
 * kind NUMBER TEXT		any request at all
 * report			print it, as words
 * write PATH TEXT		in this process
 * run SCRIPT			in a child
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/request.h"
#include "common/version.h"

static u64 answer[1 << 17], vouched;

static size_t ask(u64 kind, u64 arg, const void *in, size_t size)
{
	struct tt_request r = {
		TT_VERSION, kind, arg, (uintptr_t)in, size, (uintptr_t)answer, sizeof(answer),
	};

	if (ioctl(3, TT_REQUEST, &r) || r.refusal.code) {
		fprintf(stderr, "code %u, column %u: %s\n", r.refusal.code, r.refusal.column,
			r.refusal.reason);
		exit(1);
	}
	return r.out_size;
}

static void add_all(const char *path)
{
	static struct tt_probe_line lines[1 << 16];
	FILE *file = fopen(path, "r");
	size_t count = 0;
	char *text;

	while (fscanf(file, " %m[^\n]", &text) == 1)
		lines[count++] = (struct tt_probe_line){ (uintptr_t)text, TT_LINE_OPTIONAL | vouched };
	ask(TT_ADD, 0, lines, count * sizeof(*lines));
}

static void report(void)
{
	static const char * const by[] = { "none", "own", "other" };
	const struct tt_report *r = (void *)answer;
	const struct tt_probe_report *p;

	for (size_t at = 0, size = ask(TT_ASK_PROBES, 0, NULL, 0); at < size; at += p->size) {
		p = (void *)answer + at;
		if (p->is_own)
			printf("probe %llu %llu %llu %s\n", p->hits, p->missed, p->unfinished, p->site);
	}
	ask(TT_ASK_REPORT, 0, NULL, 0);
	printf("emptied %llu %llu\npaused %llu %llu\noff %llu\nfrozen %s\n", r->others.emptied,
	       r->others.emptied_events, r->others.paused, r->others.paused_events, r->others.off,
	       by[r->frozen_by]);
}

static int step(const char *name, char *rest)
{
	struct tt_probe_line line = { (uintptr_t)rest, vouched };
	struct tt_claim own = { 16384, TT_CLAIM_COSTS };
	char *first;

	if (!strcmp(name, "claim"))
		return rest ? ask(TT_CLAIM, 0, &own, sizeof(own)) : ask(TT_CLAIM_MAIN, 0, NULL, 0);
	if (!strcmp(name, "stop"))
		return ask(TT_STOP, true, NULL, 0);
	if (!strcmp(name, "open_stream"))
		return ask(TT_OPEN_STREAM, 0, NULL, 0);
	if (!strncmp(name, "start", 5))
		return ask(TT_START, name[5] ? TT_START_SEEING_ALL : 0, NULL, 0);
	if (!strcmp(name, "scope"))
		return ask(TT_SCOPE, atoi(rest), NULL, 0);
	if (!strcmp(name, "run"))
		return system(rest);
	if (!strcmp(name, "probe")) {
		ask(TT_WEIGH, 0, &line, sizeof(line));
		return !ask(TT_ADD, 0, &line, sizeof(line));
	}
	if (!strcmp(name, "vouch"))
		return vouched = TT_LINE_REGISTERS, 0;
	if (!strcmp(name, "under"))
		return vouched = TT_LINE_ROOT, ask(TT_UNDER, atoi(rest), NULL, 0);
	if (!strcmp(name, "note_callees"))
		return ask(TT_NOTE_CALLEES, 0, NULL, 0);
	if (!strcmp(name, "try"))
		return add_all(rest), 0;
	if (!strcmp(name, "report"))
		return report(), 0;

	first = strsep(&rest, " ");
	rest = rest ?: "";
	if (!strcmp(name, "undo"))
		return ask(TT_UNDO, open(first, O_WRONLY), rest, strlen(rest));
	if (!strcmp(name, "callee")) {
		struct tt_callee callee = { strtoull(first, NULL, 0), (uintptr_t)rest };

		return ask(TT_ADD_CALLEES, 0, &callee, sizeof(callee));
	}
	if (!strcmp(name, "kind"))
		return ask(atoi(first), 0, rest, strlen(rest)), 0;
	if (!strcmp(name, "write"))
		return write(open(first, O_WRONLY), rest, strlen(rest)) < 0;
	return 1;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *rest = argv[i], *name = strsep(&rest, " ");

		if (step(name, rest)) {
			fprintf(stderr, "%s failed\n", name);
			return 1;
		}
	}
	return 0;
}
