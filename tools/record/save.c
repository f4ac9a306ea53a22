// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "module.h"
#include "record/save.h"

#define INCOMPLETE	"\n# incomplete: "

static int parse_header(const char *header, struct counts *n)
{
	const char *line = strstr(header, "\n# events:");

	if (!line || sscanf(line, "\n# events: shown=%" SCNu64 " overwritten=%" SCNu64
			    " trimmed=%" SCNu64 " dropped=%" SCNu64 " torn=%" SCNu64
			    " missed=%" SCNu64, &n->shown, &n->overwritten, &n->trimmed,
			    &n->dropped, &n->torn, &n->missed) != 6)
		return fail("%s has no counts in its header; the trace is still there", TRACE_FILE);
	line = strchrnul(line + 1, '\n');
	if (starts_with(line, INCOMPLETE)) {
		line += strlen(INCOMPLETE);
		n->incomplete = format("%.*s", (int)strcspn(line, "\n"), line);
	}
	return 0;
}

/* Count the event lines that end in @text. *@first is the first byte of an unfinished line. */
static uint64_t count_events(const char *text, size_t len, char *first)
{
	const char *end = text + len;
	uint64_t events = 0;

	while (text < end) {
		*first = *first ?: *text;
		text = memchr(text, '\n', end - text);
		if (!text++)
			break;
		events += *first >= '0' && *first <= '9';
		*first = '\0';
	}
	return events;
}

static bool write_footer(struct output *out, const char *footer)
{
	return output_write(out, footer, strlen(footer));
}

/*
 * The read that returns 0 lets the kernel empty the rings, so the file must be
 * safe before that read. The header's count of events tells when it comes next.
 */
int save_trace(int trace, struct output *out, const char *footer, struct counts *counts)
{
	bool header = true, complete = false;
	char buffer[1 << 16], first = '\0';
	uint64_t events = 0;
	ssize_t len;

	while ((len = TEMP_FAILURE_RETRY(read(trace, buffer, sizeof(buffer) - 1))) > 0) {
		buffer[len] = '\0';
		if (header && parse_header(buffer, counts))
			return -1;
		header = false;
		counts->only_mark |= counts->shown == 1 && strstr(buffer, "] " FREEZE_MARK "\n");
		events += count_events(buffer, len, &first);
		if (!output_write(out, buffer, len))
			goto failed;
		if (events < counts->shown || first)
			continue;
		if ((!complete && !write_footer(out, footer)) || !output_commit(out))
			goto failed;
		complete = true;
	}
	if (len < 0)
		goto failed;

	if (complete)
		return 0;
	/* The kernel has let go of the trace, so what there is must be kept. */
	if (header || !write_footer(out, footer) || !output_commit(out))
		return fail("%s ended early, and nothing could be saved", TRACE_FILE);
	return fail("%s ended after %" PRIu64 " of its %" PRIu64 " events, which are in %s",
		    TRACE_FILE, events, counts->shown, out->name);

failed:
	fail("cannot save the trace to %s: %m", out->name);
	return fail("it is still in the kernel, frozen; save it elsewhere with \"tt record -o FILE\"");
}
