// SPDX-License-Identifier: GPL-2.0
/* tt record: set probes, run a command or wait, save the trace, and clean up. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "group.h"
#include "module.h"
#include "output.h"
#include "process.h"
#include "tt.h"

#define DEFAULT_OUTPUT	"timetrace.tt"

/* Returns false if the command is still running. */
static bool reap(pid_t child, int *status, int flags)
{
	int wait_status;

	if (waitpid(child, &wait_status, flags) != child)
		return false;
	*status = command_status(wait_status);
	return true;
}

/* Ctrl-C reaches the command by itself, but a signal sent to tt alone does not. */
static int finish_command(pid_t child)
{
	int status;

	do {
		if (stop_signal && !stop_from_terminal)
			kill(child, stop_signal == SIGINT ? SIGTERM : stop_signal);
	} while (!reap(child, &status, 0));
	return status;
}

/* The trace's "# events:" line. */
struct counts {
	uint64_t shown, overwritten, trimmed, dropped, torn, missed;
};

static uint64_t count_in(const char *header, const char *key)
{
	const char *line = strstr(header, "\n# events:");
	const char *value = line ? strstr(line, key) : NULL;

	if (!value)
		die("%s has no%s in its header; the trace is still there", TRACE_FILE, key);
	return strtoull(value + strlen(key), NULL, 10);
}

static struct counts parse_header(const char *header)
{
	return (struct counts){
		count_in(header, " shown="), count_in(header, " overwritten="),
		count_in(header, " trimmed="), count_in(header, " dropped="),
		count_in(header, " torn="), count_in(header, " missed="),
	};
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

/*
 * The read that returns 0 empties the rings. So it must not be made until the
 * file is safe, and the header's count tells when it would be the next.
 */
static struct counts save_trace(const char *path)
{
	static char buffer[1 << 16];
	int fd = TEMP_FAILURE_RETRY(open(TRACE_FILE, O_RDONLY | O_CLOEXEC));
	struct counts counts = {};
	bool header = true;
	uint64_t events = 0;
	char first = '\0';
	ssize_t len;

	if (fd < 0)
		goto failed;
	while ((len = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof(buffer) - 1))) > 0) {
		buffer[len] = '\0';
		if (header)
			counts = parse_header(buffer);
		header = false;
		events += count_events(buffer, len, &first);
		if (!output_write(buffer, len) || (events >= counts.shown && !output_sync()))
			goto failed;
	}
	if (len < 0)
		goto failed;
	close(fd);
	return counts;

failed:
	note("cannot save the trace to %s: %m", path);
	die("it is still in the kernel, frozen; save it elsewhere with \"tt record -o FILE\"");
}

static void report(const struct counts *n, const char *path)
{
	note("saved %" PRIu64 " events to %s%s", n->shown, path,
	     n->overwritten || n->trimmed || n->torn || n->missed ? "" : "; none was lost");
	if (n->overwritten || n->trimmed)
		note("lost the oldest events: %" PRIu64 " overwritten, %" PRIu64
		     " trimmed; load the module with a larger events_per_cpu (now %s)",
		     n->overwritten, n->trimmed, status_text("events_per_cpu"));
	if (n->torn)
		note("lost %" PRIu64 " events that were torn", n->torn);
	if (n->missed)
		note("lost %" PRIu64 " probe hits that the kernel missed: inside another handler, or beyond a return probe's maxactive",
		     n->missed);
	if (n->dropped)
		note("%" PRIu64 " more were offered while the trace was frozen, and dropped",
		     n->dropped);
}

/* Returns true if there is nothing to do but save a trace that is frozen already. */
static bool check_state(const struct options *options)
{
	if (status_is("tt_freeze", "yes")) {
		if (!options->definition_count && !options->command)
			return true;
		die("a frozen trace has not been read; save it with \"tt record -o FILE\", or discard it with \"echo clear > %s\"",
		    CTL_FILE);
	}
	if (status_is("state", "off"))
		die("recording is off; turn it on with \"echo on > %s\"", CTL_FILE);
	if (status_is("state", "frozen"))
		die("nothing is recorded while another process has %s open, or a dump is pending",
		    TRACE_FILE);
	if (status_number("offered"))
		note("the trace will begin with up to %s earlier events", status_text("offered"));
	return false;
}

int tt_record(const struct options *options)
{
	const char *path = options->output ?: DEFAULT_OUTPUT;
	bool to_stdout = !strcmp(path, "-"), frozen;
	struct counts counts;
	pid_t child = 0;
	int status = 0;
	size_t i;

	module_require();
	frozen = check_state(options);
	output_open(path);
	catch_signals();
	if (options->definition_count)
		group_begin();
	for (i = 0; i < options->definition_count; i++)
		group_add(options->definitions[i]);

	if (options->command)
		child = command_start(options->command, to_stdout);
	else if (!frozen)
		note("recording until the trace freezes; press Ctrl-C to stop");
	while (!frozen && !stop_signal) {
		if (child && reap(child, &status, WNOHANG)) {
			child = 0;
			break;
		}
		frozen = wait_for_freeze();
	}

	/* First, so that the clean-up is not in the trace, and a failed save leaves it whole. */
	if (!write_file(CTL_FILE, "freeze\n"))
		die("cannot freeze the trace: %m");
	undo_now();
	if (to_stdout)
		path = "standard output";
	counts = save_trace(path);
	report(&counts, path);

	if (child && !stop_signal)
		note("the trace froze; waiting for %s to end", options->command[0]);
	if (child)
		status = finish_command(child);
	if (stop_signal)
		return 0;
	if (status)
		note("%s ended with status %d", options->command[0], status);
	return status;
}
