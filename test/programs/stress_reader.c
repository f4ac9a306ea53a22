// SPDX-License-Identifier: GPL-2.0
/*
 * Read the trace of tt_stress again and again, until a file appears, and check
 * every line. Prints one line a trace: its two clock ticks, a hash of its text,
 * its five counts, and how many events it showed from each context.
 *
 * Without arguments, do the same once for the output of tt print.
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CONTEXTS	5
#define WRITERS		(64 * CONTEXTS)

struct trace {
	unsigned long long clock[2], count[5], context[CONTEXTS];
	unsigned long long hash, lines, ticks;
	unsigned int clocks, cpu, seq[WRITERS];
};

static void check_payload(struct trace *trace, const char *line, char *payload)
{
	unsigned int who = strtoul(payload, &payload, 10), seq = strtoul(payload, &payload, 10);
	unsigned long long a = strtoull(payload, &payload, 16), b = strtoull(payload, &payload, 16);
	unsigned int sum = (seq ^ who << 24) * 2654435761U;
	unsigned long long wide = seq % 61 && !(seq % 5);

	if (who >= WRITERS || *payload != '\n' ||
	    a != (wide * ~sum << 32 | sum) || b != (wide * sum << 32 | ~sum))
		errx(1, "torn: %s", line);
	if (seq <= trace->seq[who])
		errx(1, "a writer's events are out of order: %s", line);
	trace->seq[who] = seq;
	trace->context[who % CONTEXTS]++;
}

static void check_event(struct trace *trace, const char *line)
{
	char *rest;
	unsigned long long ticks = strtoull(line, &rest, 10);
	unsigned int cpu;

	if (strncmp(rest, " [C", 3))
		errx(1, "not an event: %s", line);
	cpu = strtoul(rest + 3, &rest, 10);
	if (ticks < trace->ticks || (ticks == trace->ticks && cpu < trace->cpu))
		errx(1, "out of time order: %s", line);
	trace->ticks = ticks;
	trace->cpu = cpu;
	trace->lines++;

	if (!strncmp(rest, "] stress ", 9))
		check_payload(trace, line, rest + 9);
	else if (strcmp(rest, "] timetrace frozen\n") && strcmp(rest, "] timetrace resumed\n"))
		errx(1, "nobody recorded this: %s", line);
}

static void read_once(FILE *file)
{
	static const size_t sizes[] = { 7, 100, 4096, 4096, 65536 };
	static char buffer[65536];
	struct trace trace = { };
	unsigned long long *n = trace.count, lost = 0;
	bool is_stream = file == stdin;
	char line[4097], *c;
	int i;

	if (!file)
		err(1, "/proc/timetrace");
	setvbuf(file, buffer, _IOFBF, is_stream ? sizeof(buffer) : sizes[random() % 5]);
	while (fgets(line, sizeof(line), file)) {
		for (c = line; !is_stream && *c; c++)
			trace.hash = trace.hash * 1000003 + *c;
		if (trace.clocks < 2 &&
		    sscanf(line, "# clock: ticks=%llu", &trace.clock[trace.clocks]) == 1)
			trace.clocks++;
		else if (line[0] != '#' && line[0] != 'c')
			check_event(&trace, line);
		else if (!strncmp(line, "# lost:", 7))
			lost += strtoull(strrchr(line, '=') + 1, NULL, 10);
		else if (!strncmp(line, "# late:", 7))
			trace.cpu = 0;
		else if (!strncmp(line, "# incomplete:", 13))
			errx(1, "%s", line);
		else if (!strncmp(line, "# events:", 9) &&
			 sscanf(line, "# events: shown=%llu overwritten=%llu trimmed=%llu dropped=%llu torn=%llu",
				n, n + 1, n + 2, n + 3, n + 4) != 5)
			errx(1, "bad counts: %s", line);
	}
	if (ferror(file) || fclose(file))
		err(1, "/proc/timetrace");
	if (trace.lines != n[0])
		errx(1, "%llu events, but shown=%llu", trace.lines, n[0]);
	if (is_stream && lost != n[1])
		errx(1, "%llu events lost, but overwritten=%llu", lost, n[1]);

	printf("%llu %llu %llu", trace.clock[0], trace.clock[1], trace.hash);
	for (i = 0; i < 5; i++)
		printf(" %llu", n[i]);
	for (i = 0; i < CONTEXTS; i++)
		printf(" %llu", trace.context[i]);
	putchar('\n');
	fflush(stdout);
}

int main(int argc, char **argv)
{
	if (argc == 1) {
		read_once(stdin);
		return 0;
	}
	if (argc != 3)
		errx(2, "usage: stress_reader [STOP_FILE MOST_MICROSECONDS_BETWEEN_READS]");
	srandom(getpid());
	do {
		usleep(random() % atoi(argv[2]));
		read_once(fopen("/proc/timetrace", "r"));
	} while (access(argv[1], F_OK));
	return 0;
}
