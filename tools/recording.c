// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "module.h"
#include "recording.h"

int recording_open(struct recording *r)
{
	r->fd = open(RECORDING_FILE, O_RDWR | O_CLOEXEC);
	return r->fd < 0 ? fail("cannot open %s: %m", RECORDING_FILE) : 0;
}

void recording_close(struct recording *r)
{
	if (r->fd >= 0)
		close(r->fd);
	r->fd = -1;
}

const char *recording_send(struct recording *r, const char *fmt, ...)
{
	const char *refusal;
	va_list args;
	char *lines;

	va_start(args, fmt);
	lines = vformat(fmt, args);
	va_end(args);
	refusal = write_all(r->fd, lines, strlen(lines)) ? NULL : module_refusal(errno);
	free(lines);
	return refusal;
}

int recording_do(struct recording *r, const char *command)
{
	const char *refusal = recording_send(r, "%s\n", command);

	return refusal ? fail("%s", refusal) : 0;
}

int recording_undo(struct recording *r, const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	const char *refusal;

	if (fd < 0)
		return fail("cannot write to %s: %m", path);
	refusal = recording_send(r, "undo %d %s\n", fd, text);
	close(fd);
	return refusal ? fail("%s", refusal) : 0;
}

static bool parse_probe(struct report *report, char *words)
{
	struct probe_report probe = {};
	int len = 0;

	if (sscanf(words, "%" SCNu64 " %" SCNu64 " %" SCNu64 " %n", &probe.hits, &probe.missed,
		   &probe.unfinished, &len) != 3)
		return false;
	words += len;
	probe.mechanism = strsep(&words, " ");
	probe.name = strsep(&words, " ");
	probe.site = words;
	APPEND(report->probes, report->probe_count) = probe;
	return probe.site;
}

static bool parse_cost(struct report *report, const char *words)
{
	unsigned int *ps;

	if (!report->probe_count)
		return false;
	ps = report->probes[report->probe_count - 1].cost_ps;
	return sscanf(words, "%u %u %u", &ps[0], &ps[1], &ps[2]) == 3;
}

static bool parse_foreign(struct report *report, char *words)
{
	struct probe_report probe = { .mechanism = strsep(&words, " ") };

	probe.site = words;
	APPEND(report->foreign, report->foreign_count) = probe;
	return probe.site;
}

static bool parse_refusal(struct report *report, const char *words)
{
	struct refusal refusal;
	int len = 0;

	if (sscanf(words, "%" SCNu64 " %n", &refusal.count, &len) != 1)
		return false;
	refusal.reason = words + len;
	APPEND(report->refusals, report->refusal_count) = refusal;
	return true;
}

static bool parse_frozen(struct report *report, const char *word)
{
	static const char * const names[] = {
		[FROZEN_BY_NOTHING] = "none",
		[FROZEN_BY_OWN_PROBE] = "own",
		[FROZEN_BY_OTHER] = "other",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(word, names[i])) {
			report->frozen_by = i;
			return true;
		}
	}
	return false;
}

static bool parse_line(struct report *r, const char *key, char *words)
{
	if (!strcmp(key, "lacks")) {
		r->lacks_fprobe = !strcmp(words, "fprobe");
		return r->lacks_fprobe;
	}
	if (!strcmp(key, "began"))
		return sscanf(words, "%" SCNu64, &r->began) == 1;
	if (!strcmp(key, "emptied"))
		return sscanf(words, "%" SCNu64 " %" SCNu64, &r->emptied, &r->emptied_events) == 2;
	if (!strcmp(key, "paused"))
		return sscanf(words, "%" SCNu64 " %" SCNu64, &r->paused, &r->paused_events) == 2;
	if (!strcmp(key, "off"))
		return sscanf(words, "%" SCNu64, &r->off) == 1;
	if (!strcmp(key, "frozen"))
		return parse_frozen(r, words);
	if (!strcmp(key, "refused"))
		return parse_refusal(r, words);
	if (!strcmp(key, "probe"))
		return parse_probe(r, words);
	if (!strcmp(key, "cost"))
		return parse_cost(r, words);
	if (!strcmp(key, "foreign"))
		return parse_foreign(r, words);
	if (!strcmp(key, "warning"))
		APPEND(r->warnings, r->warning_count) = words;
	else if (!strcmp(key, "#"))
		APPEND(r->notes, r->note_count) = words;
	else
		return false;
	return true;
}

int recording_report(struct recording *r, struct report *report)
{
	char *rest, *line;

	*report = (struct report){};
	if (!lseek(r->fd, 0, SEEK_SET))
		report->text = read_all(r->fd);
	if (!report->text)
		return fail("cannot read %s: %m", RECORDING_FILE);

	rest = report->text;
	while ((line = next_line(&rest))) {
		const char *key = strsep(&line, " ");

		if (!line || !parse_line(report, key, line))
			return fail("%s has a line \"%s\" that this tt does not understand",
				    RECORDING_FILE, key);
	}
	return 0;
}

void report_free(struct report *report)
{
	free(report->text);
	free(report->probes);
	free(report->foreign);
	free(report->refusals);
	free(report->warnings);
	free(report->notes);
	*report = (struct report){};
}

void report_add_counts(struct report *report, const struct report *more, int sign)
{
	report->emptied += sign * more->emptied;
	report->emptied_events += sign * more->emptied_events;
	report->paused += sign * more->paused;
	report->paused_events += sign * more->paused_events;
	report->off += sign * more->off;
}
