// SPDX-License-Identifier: GPL-2.0
/* tt record: set probes, run a command or wait, save the trace, and say how whole it is. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "module.h"
#include "process.h"
#include "record/save.h"
#include "record/summary.h"
#include "verbs.h"

#define DEFAULT_OUTPUT	"timetrace.tt"

/**
 * struct session - one run of tt record
 * @options: the command line
 * @status: the module's, once the rings have been claimed
 * @output: where the trace goes
 * @recording: owns the rings and the probes
 * @probes: what -p asks for
 * @switches: watched while there are probes
 * @command: the user's
 * @only_saving: the trace was frozen already, so tt has not seen it being recorded
 * @gaps: why the trace may not be whole
 */
struct session {
	const struct options *options;
	struct status status;
	struct output output;
	struct recording recording;
	struct probes probes;
	struct switches switches;
	struct command command;
	bool only_saving;
	struct gaps gaps;
};

static int check_state(struct session *s)
{
	const struct status *status = &s->status;

	if (!strcmp(status->tt_freeze, "yes")) {
		s->only_saving = !s->probes.count && !s->options->command;
		if (s->only_saving)
			return 0;
		return fail("a frozen trace has not been read; save it with \"tt record -o FILE\", or discard it with \"echo clear > %s\"",
			    CTL_FILE);
	}
	if (!strcmp(status->state, "off"))
		return fail("recording is off; turn it on with \"echo on > %s\"", CTL_FILE);
	if (!strcmp(status->state, "frozen"))
		return fail("nothing is recorded while another process has %s open, or a dump is pending",
			    TRACE_FILE);
	if (status->offered)
		note("the trace will begin with up to %" PRIu64 " earlier events", status->offered);
	return 0;
}

static int prepare(struct session *s)
{
	const struct options *options = s->options;

	if (status_read(&s->status) || module_check_version(&s->status) ||
	    output_open(&s->output, options->output ?: DEFAULT_OUTPUT) ||
	    probes_prepare(&s->probes, options->definitions, options->definition_count))
		return -1;
	if (recording_open(&s->recording) || recording_do(&s->recording, "claim"))
		return -1;
	/* Read again, since another recording may have ended just before the claim. */
	return status_read(&s->status) ?: check_state(s);
}

/* The probes ignore tt itself, so COMMAND is the first thing of ours that they see. */
static int record(struct session *s)
{
	char **argv = s->options->command;

	if (s->probes.count)
		switches_watch(&s->switches);
	if (probes_add(&s->probes, &s->recording) || stop_signal ||
	    recording_do(&s->recording, "start"))
		return -1;

	if (!argv)
		note("recording until the trace freezes; press Ctrl-C to stop");
	else if (command_start(&s->command, argv, s->output.is_stdout))
		return -1;
	command_wait_or_poll(&s->command, s->recording.fd);

	if (recording_do(&s->recording, "stop"))
		return -1;
	if (s->probes.count)
		gaps_from_switches(&s->gaps, &s->switches);
	return 0;
}

static void report_counts(const struct session *s, const struct counts *n,
			  const struct report *report)
{
	bool whole = !s->only_saving && !s->gaps.count &&
		     !n->overwritten && !n->trimmed && !n->torn && !n->missed;
	size_t i;

	/* A trace that was emptied meanwhile counts only the later misses. */
	for (i = 0; i < report->probe_count; i++)
		whole &= !report->probes[i].missed;

	note("saved %" PRIu64 " events to %s%s", n->shown, s->output.name,
	     whole ? "; none was lost" : "");
	if (n->overwritten || n->trimmed)
		note("lost the oldest events: %" PRIu64 " overwritten, %" PRIu64
		     " trimmed; load the module with a larger events_per_cpu (now %" PRIu64 ")",
		     n->overwritten, n->trimmed, s->status.events_per_cpu);
	if (n->torn)
		note("lost %" PRIu64 " events that were torn", n->torn);
	if (n->missed)
		note("lost %" PRIu64 " probe hits that the kernel missed", n->missed);
	if (n->dropped && !report->paused)
		note("%" PRIu64 " more were offered while the trace was frozen, and dropped",
		     n->dropped);
}

/* The trace is opened before the report is read: while it is open, nobody can empty the rings. */
static int save(struct session *s)
{
	int trace = TEMP_FAILURE_RETRY(open(TRACE_FILE, O_RDONLY | O_CLOEXEC));
	char **argv = s->options->command;
	struct report report = {};
	struct counts counts;
	size_t i;
	int err;

	if (trace < 0)
		return fail("cannot open %s: %m; the trace is still there, frozen", TRACE_FILE);
	if (!s->only_saving && recording_report(&s->recording, &report))
		APPEND(s->gaps.texts, s->gaps.count) = format("tt could not read the module's report");
	else
		gaps_from_report(&s->gaps, &report, argv ? argv[0] : NULL);
	err = save_trace(trace, &s->output, &s->gaps, &counts);
	close(trace);

	if (!err)
		report_counts(s, &counts, &report);
	for (i = 0; i < s->gaps.count; i++)
		note("the trace is incomplete: %s", s->gaps.texts[i]);
	summarize_probes(&s->probes, &report);
	report_free(&report);
	return err;
}

/* Returns tt's exit status. */
static int finish_command(struct session *s)
{
	char **argv = s->options->command;

	if (s->command.pid && !stop_signal)
		note("the trace froze; waiting for %s to end", argv[0]);
	command_finish(&s->command);
	if (stop_signal)
		return 0;
	if (s->command.status)
		note("%s ended with status %d", argv[0], s->command.status);
	return s->command.status;
}

int record_main(const struct options *options)
{
	struct session s = { .options = options, .output.fd = -1, .recording.fd = -1 };
	int status = prepare(&s) ? 1 : 0;

	catch_signals();
	if (!status && !s.only_saving && record(&s))
		status = failure_status();
	if (!status && save(&s))
		status = 1;
	recording_close(&s.recording);
	output_close(&s.output);
	return status ?: finish_command(&s);
}
