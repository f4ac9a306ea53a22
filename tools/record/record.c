// SPDX-License-Identifier: GPL-2.0
/* tt record: set probes, run a command or wait, save the trace, and say how whole it is. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "module.h"
#include "process.h"
#include "record/gaps.h"
#include "record/save.h"
#include "record/summary.h"
#include "record/tasks.h"
#include "verbs.h"

#define DEFAULT_OUTPUT	"timetrace.tt"

/**
 * struct session - one run of tt record
 * @options: the command line
 * @status: the module's, once the rings have been claimed
 * @output: where the trace goes
 * @recording: owns the rings and the probes
 * @probes: what -e and -p ask for
 * @switches: watched throughout, since others' probes record into the trace too
 * @command: the user's
 * @watched: readable once the process of -P has ended, or -1
 * @tasks: with -e, those that are older than the recording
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
	int watched;
	struct tasks tasks;
	bool only_saving;
	struct gaps gaps;
};

static int check_state(struct session *s)
{
	const struct status *status = &s->status;

	if (!strcmp(status->tt_freeze, "yes")) {
		s->only_saving = !s->probes.count && !s->options->command && !s->options->pid;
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
	    probes_prepare(&s->probes, options))
		return -1;
	if (options->pid) {
		s->watched = process_watch(options->pid);
		if (s->watched < 0)
			return -1;
	}
	if (recording_open(&s->recording) || recording_do(&s->recording, "claim"))
		return -1;
	/* Read again, since another recording may have ended just before the claim. */
	return status_read(&s->status) ?: check_state(s);
}

static int set_scope(struct session *s)
{
	const struct options *options = s->options;
	const char *refusal;

	if (!options->follow && !options->pid)
		return 0;
	if (!s->probes.count)
		note("-F and -P limit only the probes of -e and -p, and there are none");
	if (options->follow)
		return recording_do(&s->recording, "scope children");
	refusal = recording_send(&s->recording, "scope %d\n", options->pid);
	return refusal ? fail("-P %d: %s", options->pid, refusal) : 0;
}

/* Note the names of the tasks that the probes can see. Under -F, none of those exists yet. */
static void name_tasks(struct session *s)
{
	if (probes_have_whole(&s->probes))
		tasks_scan(&s->tasks, 0);
	else if (!s->options->follow)
		tasks_scan(&s->tasks, s->options->pid);
}

/* A task may end just after the start, or be born just before it, so tt looks on both sides. */
static int start(struct session *s, bool with_names)
{
	if (with_names)
		name_tasks(s);
	if (stop_signal || recording_do(&s->recording, "start"))
		return -1;
	if (with_names)
		name_tasks(s);
	return 0;
}

/*
 * End a recording whose COMMAND could not be run. The probes have seen the attempt, and may even
 * have frozen the trace. Earlier events, and a freeze from elsewhere, are not tt's to discard.
 */
static int abandon(struct session *s)
{
	struct report report = {};

	if (!recording_do(&s->recording, "stop") && !recording_report(&s->recording, &report) &&
	    report.frozen_by != FROZEN_BY_OTHER &&
	    (s->status.offered || !write_file(CTL_FILE, "clear\n")))
		write_file(CTL_FILE, "unfreeze\n");
	report_free(&report);
	return fail("nothing was saved");
}

/* The probes ignore tt itself, so COMMAND is the first thing of ours that they see. */
static int record(struct session *s)
{
	bool with_names = s->options->event_count && tasks_are_visible();
	char **argv = s->options->command;

	if (s->options->event_count && !with_names)
		note("the trace will not list the names of older tasks, since tt is in a pid namespace");
	switches_watch(&s->switches);
	if (probes_add(&s->probes, &s->recording) || set_scope(s) || start(s, with_names))
		return -1;

	if (!argv && s->options->pid)
		note("recording until process %d ends or the trace freezes; press Ctrl-C to stop",
		     s->options->pid);
	else if (!argv)
		note("recording until the trace freezes; press Ctrl-C to stop");
	else if (command_start(&s->command, argv, s->output.is_stdout))
		return abandon(s);
	if (argv && with_names)
		tasks_add_child(&s->tasks, s->command.pid);
	command_wait_or_poll(&s->command, s->recording.fd, argv ? -1 : s->watched);

	return recording_do(&s->recording, "stop");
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

	note("saved %" PRIu64 " event%s to %s%s", n->shown, plural(n->shown), s->output.name,
	     whole ? "; none was lost" : "");
	if (n->only_mark)
		note("that event is only the mark \"%s\", which ends a recording", FREEZE_MARK);
	if (n->overwritten || n->trimmed)
		note("lost the oldest events: %" PRIu64 " overwritten, %" PRIu64
		     " trimmed; load the module with a larger events_per_cpu (now %" PRIu64 ")",
		     n->overwritten, n->trimmed, s->status.events_per_cpu);
	if (n->torn)
		note("lost %" PRIu64 " event%s that %s torn", n->torn, plural(n->torn),
		     n->torn == 1 ? "was" : "were");
	if (n->missed)
		note("lost %" PRIu64 " probe hit%s that the kernel missed", n->missed,
		     plural(n->missed));
	if (n->dropped && !report->paused)
		note("%" PRIu64 " more %s offered while the trace was frozen, and dropped",
		     n->dropped, n->dropped == 1 ? "was" : "were");
}

static char *footer_of(const struct session *s)
{
	char *footer = tasks_lines(&s->tasks);
	size_t i;

	for (i = 0; i < s->gaps.count; i++)
		extend(&footer, "# incomplete: %s\n", s->gaps.texts[i]);
	return footer;
}

/* Only the last reader to close the trace can empty the rings, and so end the freeze. */
static void report_lasting_freeze(void)
{
	struct status status;

	if (status_read(&status))
		return;
	if (status.readers)
		note("%s",
		     "another process still has /proc/timetrace open, or a dump is pending, so the trace stays frozen and the next \"tt record\" will be refused; when that is over, run \"echo clear > /proc/timetrace_ctl\"");
	else if (!strcmp(status.tt_freeze, "yes"))
		note("the trace is frozen again; read or clear it before the next recording");
}

/* The trace is opened before the report is read: while it is open, nobody can empty the rings. */
static int save(struct session *s)
{
	int trace = TEMP_FAILURE_RETRY(open(TRACE_FILE, O_RDONLY | O_CLOEXEC));
	char **argv = s->options->command;
	struct report report = {};
	struct counts counts = {};
	char *footer;
	size_t i;
	int err;

	if (trace < 0)
		return fail("cannot open %s: %m; the trace is still there, frozen", TRACE_FILE);
	if (!s->only_saving && recording_report(&s->recording, &report)) {
		APPEND(s->gaps.texts, s->gaps.count) = format("tt could not read the module's report");
	} else if (!s->only_saving) {
		gaps_from_switches(&s->gaps, &s->switches, &report);
		gaps_from_report(&s->gaps, &report, argv ? argv[0] : NULL);
	}
	footer = footer_of(s);
	err = save_trace(trace, &s->output, footer, &counts);
	free(footer);
	close(trace);

	if (!err)
		report_counts(s, &counts, &report);
	for (i = 0; i < s->gaps.count; i++)
		note("the trace is incomplete: %s", s->gaps.texts[i]);
	summarize_probes(&s->probes, &report);
	if (!err)
		report_lasting_freeze();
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
	struct session s = { .options = options, .output.fd = -1, .recording.fd = -1, .watched = -1 };
	int status = prepare(&s) ? 1 : 0;

	catch_signals();
	if (!status && !s.only_saving && record(&s))
		status = s.command.status ?: failure_status();
	if (!status && save(&s))
		status = 1;
	recording_close(&s.recording);
	output_close(&s.output);
	return status ?: finish_command(&s);
}
