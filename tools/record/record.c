// SPDX-License-Identifier: GPL-2.0
/* tt record: set probes, run a command or wait, save the trace, and say how whole it is. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "module.h"
#include "process.h"
#include "record/costs.h"
#include "record/drain.h"
#include "record/gaps.h"
#include "record/older.h"
#include "record/save.h"
#include "record/summary.h"
#include "record/tasks.h"
#include "verbs.h"

#define DEFAULT_OUTPUT	"timetrace.tt"
#define INCOMPLETE	"incomplete: "
#define RESUME_PAUSE_US	20000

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
 * @opening: the lines that a stream has begun with, or NULL
 * @only_saving: the trace was frozen already, so tt has not seen it being recorded
 * @is_over: nothing is to be recorded after the next trace has been saved
 * @gaps: why the trace may not be whole
 * @drain: for --stream
 * @saved: with --repeat, how many numbered files there are
 * @earlier: the report's counts that are not about the trace in the rings, but those files
 * @previous: the report that went with the last of those files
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
	char *opening;
	bool only_saving;
	bool is_over;
	struct gaps gaps;
	struct drain drain;
	unsigned int saved;
	struct report earlier;
	struct report previous;
};

/* Without a run of its own, tt is there to save whatever the rings have. */
static bool has_own_run(const struct session *s)
{
	return s->probes.count || s->options->command || s->options->pid;
}

static int check_state(struct session *s)
{
	const struct status *status = &s->status;
	bool is_stopped = !strcmp(status->tt_freeze, "yes");

	s->only_saving = is_stopped && !has_own_run(s) && !s->options->repeat;
	if (s->only_saving)
		return 0;
	if (status->readers)
		return fail("nothing is recorded while another process has %s open, or a dump is pending",
			    TRACE_FILE);
	if (is_stopped)
		return fail("a frozen trace has not been read; save it with \"tt record -o FILE\", or discard it with \"echo clear > %s\"",
			    CTL_FILE);
	if (!strcmp(status->state, "off"))
		return fail("recording is off; turn it on with \"echo on > %s\"", CTL_FILE);
	if (status->offered)
		note("the trace will begin with up to %" PRIu64 " earlier events", status->offered);
	return 0;
}

static const char *output_path(const struct session *s)
{
	return s->options->output ?: DEFAULT_OUTPUT;
}

/* Only a descriptor or a special file is open at this point. */
static int open_output(struct session *s)
{
	if (output_open(&s->output, output_path(s)))
		return -1;
	if (s->options->repeat && s->output.fd >= 0)
		return fail("--repeat saves numbered files, so -o cannot be %s", s->output.name);
	if (s->options->stream && isatty(s->output.fd))
		return fail("a binary trace is not for a terminal; pipe it into \"tt print -\"");
	return 0;
}

static int resize_rings(struct session *s)
{
	const char *refusal;

	if (!s->options->slots || s->only_saving)
		return 0;
	refusal = recording_send(&s->recording, "resize %u\n", s->options->slots);
	return refusal ? fail("-b: %s", refusal) : status_read(&s->status);
}

static int prepare(struct session *s)
{
	const struct options *options = s->options;

	if (status_read(&s->status) || module_check_version(&s->status) || open_output(s) ||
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
	return status_read(&s->status) ?: check_state(s) ?: resize_rings(s);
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

static bool wants_names(const struct session *s)
{
	return s->options->event_count || (s->options->stream && s->probes.count);
}

/* Note the names of the tasks that the probes can see. Under -F, none exists before COMMAND. */
static void name_tasks(struct session *s)
{
	if (!wants_names(s) || !tasks_are_visible())
		return;
	if (probes_have_whole(&s->probes))
		tasks_scan(&s->tasks, 0);
	else if (!s->options->follow)
		tasks_scan(&s->tasks, s->options->pid);
	else if (s->command.pid)
		tasks_scan(&s->tasks, s->command.pid);
}

/* A task may end just after the start, or be born just before it, so tt looks on both sides. */
static int start_listening(struct session *s)
{
	bool stream = s->options->stream;

	name_tasks(s);
	if (stop_signal || recording_do(&s->recording, stream ? "start stream" : "start") ||
	    (has_own_run(s) && recording_do(&s->recording, "forget")) ||
	    (stream && drain_start(&s->drain, &s->output)))
		return -1;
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

/* The lines that are known from the start. Events before the mark are from an earlier run. */
static char *opening_of(const struct session *s, const struct report *report)
{
	char *lines = tasks_lines(&s->tasks);

	if (has_own_run(s) && report->began)
		extend(&lines, "# recording: began=%" PRIu64 "\n", report->began);
	return lines;
}

/* From here on a stream's file is worth keeping, however tt ends. */
static int publish(struct session *s)
{
	struct report report;
	int err = recording_report(&s->recording, &report);

	s->opening = opening_of(s, &report);
	report_free(&report);
	if (err)
		return err;
	drain_note(&s->drain, s->opening, false);
	return output_publish(&s->output) ? 0 : fail("cannot write to %s: %m", s->output.name);
}

/* The probes ignore tt itself, so COMMAND is the first thing of ours that they see. */
static int begin(struct session *s)
{
	const char *until = s->options->repeat ? "has frozen often enough" : "freezes";
	char **argv = s->options->command;

	if (s->options->event_count && !tasks_are_visible())
		note("the trace will not list the names of older tasks, since tt is in a pid namespace");
	switches_watch(&s->switches);
	if (s->probes.count && recording_do(&s->recording, "costs"))
		return -1;
	if (probes_add(&s->probes, &s->recording) || set_scope(s) || start_listening(s))
		return -1;

	if (!argv && s->options->pid)
		note("recording until process %d ends or the trace %s; press Ctrl-C to stop",
		     s->options->pid, until);
	else if (!argv)
		note("recording until the trace %s; press Ctrl-C to stop", until);
	else if (command_start(&s->command, argv, s->output.is_stdout))
		return abandon(s);
	if (argv && s->options->event_count && tasks_are_visible())
		tasks_add_child(&s->tasks, s->command.pid);
	return s->options->stream ? publish(s) : 0;
}

/* Returns true if the trace has frozen, and nothing else has happened that ends a recording. */
static bool wait_for_freeze(struct session *s)
{
	struct pollfd watched[] = {
		{ .fd = s->recording.fd, .events = POLLIN },
		{ .fd = s->options->command ? -1 : s->watched, .events = POLLIN },
		{ .fd = s->drain.ended, .events = POLLIN },
	};

	command_wait_or_poll(&s->command, watched, ARRAY_SIZE(watched));
	return watched[0].revents && !watched[1].revents && !watched[2].revents;
}

/* Read the module's report about the trace that is in the rings, and find that trace's gaps. */
static void take_stock(struct session *s, struct report *report)
{
	const struct options *options = s->options;

	gaps_forget(&s->gaps);
	if (recording_report(&s->recording, report)) {
		APPEND(s->gaps.texts, s->gaps.count) = format("tt could not read the module's report");
		return;
	}
	if (s->only_saving)
		return;
	report_add_counts(report, &s->earlier, -1);
	/* An emptying takes nothing from a stream. */
	if (options->stream)
		report->emptied_events = 0;
	gaps_from_switches(&s->gaps, &s->switches, report);
	gaps_from_report(&s->gaps, report,
			 options->command && !options->repeat ? options->command[0] : NULL);
}

static char *footer_of(const struct session *s, const struct report *report)
{
	char *footer = s->opening ? format("%s", "") : opening_of(s, report);
	size_t i;

	costs_add_lines(&footer, report, &s->previous);
	for (i = 0; i < s->gaps.count; i++)
		extend(&footer, "# " INCOMPLETE "%s\n", s->gaps.texts[i]);
	return footer;
}

/* The trace stays in the kernel, and whoever saves it later is to get all that tt knows of it. */
static void leave_notes(struct session *s, const char *footer)
{
	const char *refusal = recording_send(&s->recording, "%s%s", s->opening ?: "", footer);

	if (refusal)
		note("the names of its tasks, its costs and its gaps are lost: %s", refusal);
}

/* A rescue that is run once too often finds only its own mark, and is not to replace the rescued. */
static bool has_waited_in_vain(struct session *s)
{
	return !has_own_run(s) && s->output.fd < 0 && !status_read(&s->status) &&
	       s->status.offered <= 1;
}

/* With --repeat, a trace that no freeze has ended goes to the file without a number. */
static int choose_output(struct session *s, const struct report *report)
{
	bool numbered = !s->is_over || report->frozen_by != FROZEN_BY_NOTHING;

	if (!s->options->repeat)
		return has_waited_in_vain(s) ? older_set_aside(output_path(s), false) : 0;
	output_close(&s->output);
	if ((s->saved || !older_set_aside(output_path(s), true)) &&
	    !output_open(&s->output, numbered ? format("%s.%u", output_path(s), ++s->saved) :
						output_path(s)))
		return 0;
	return fail("the trace is still in the kernel, frozen");
}

/* The trace is opened before the report is read: while it is open, nobody can empty the rings. */
static int save_text(struct session *s, struct report *report, struct counts *counts)
{
	int trace = TEMP_FAILURE_RETRY(open(TRACE_FILE, O_RDONLY | O_CLOEXEC));
	char *footer;
	int err;

	if (trace < 0)
		return fail("cannot open %s: %m; the trace is still there, frozen", TRACE_FILE);
	take_stock(s, report);
	footer = footer_of(s, report);
	err = choose_output(s, report) ?: save_trace(trace, &s->output, footer, counts);
	if (err)
		leave_notes(s, footer);
	free(footer);
	if (s->options->repeat)
		switches_watch(&s->switches);
	close(trace);
	return err;
}

static int save_stream(struct session *s, struct report *report, struct counts *counts)
{
	char *footer;
	size_t i;
	int err;

	if (s->only_saving && drain_start(&s->drain, &s->output))
		return -1;
	take_stock(s, report);
	/* The text of /proc/timetrace has these lines, but a stream has not. */
	for (i = 0; i < report->note_count; i++) {
		footer = format("# %s\n", report->notes[i]);
		drain_note(&s->drain, footer, true);
		free(footer);
	}
	footer = footer_of(s, report);
	drain_note(&s->drain, footer, true);
	err = drain_finish(&s->drain);
	if (err)
		leave_notes(s, footer);
	free(footer);
	*counts = s->drain.counts;
	return err;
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

/* Save the trace, and tell the user how whole it is. */
static int save(struct session *s)
{
	struct report report = {};
	struct counts n = {};
	int err = s->options->stream ? save_stream(s, &report, &n) : save_text(s, &report, &n);
	size_t i;

	if (n.incomplete)
		APPEND(s->gaps.texts, s->gaps.count) = n.incomplete;
	for (i = 0; i < report.note_count; i++) {
		if (starts_with(report.notes[i], INCOMPLETE))
			APPEND(s->gaps.texts, s->gaps.count) =
				format("%s", report.notes[i] + strlen(INCOMPLETE));
	}
	if (!err)
		summarize_counts(&n, &report, &(struct saved){
			.name = s->output.name, .slots = s->status.events_per_cpu,
			.is_stream = s->options->stream, .is_in_doubt = s->only_saving || s->gaps.count,
		});
	for (i = 0; i < s->gaps.count; i++)
		note("the trace is incomplete: %s", s->gaps.texts[i]);
	if (s->is_over)
		summarize_probes(&s->probes, &report);
	if (s->is_over && !err)
		report_lasting_freeze();

	/* Saving it empties the rings, which is no gap in the next. */
	report.emptied++;
	report.emptied_events += n.shown + n.overwritten + n.trimmed + n.torn;
	report_add_counts(&s->earlier, &report, 1);
	report_free(&s->previous);
	s->previous = report;
	return err;
}

/* Wait until the trace that was saved has left the rings. Other readers and dumps may keep it. */
static int resume(struct session *s)
{
	for (;;) {
		struct report report;
		int err = status_read(&s->status) ?: recording_report(&s->recording, &report);

		if (err)
			return err;
		s->earlier.paused_events = report.paused_events;
		err = report.emptied < s->earlier.emptied;
		report_free(&report);
		if (!err)
			break;
		if (stop_signal)
			return -1;
		if (s->status.readers || !write_file(CTL_FILE, "clear\n"))
			usleep(RESUME_PAUSE_US);
	}
	/* The events that named the newer tasks are in the earlier files. */
	tasks_forget(&s->tasks);
	name_tasks(s);
	return 0;
}

static int record(struct session *s)
{
	while (wait_for_freeze(s) && s->saved + 1 < s->options->repeat)
		if (save(s) || resume(s))
			return -1;
	return recording_do(&s->recording, "stop");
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
	struct session s = {
		.options = options, .output.fd = -1, .recording.fd = -1, .watched = -1,
		.drain = { .stream = -1, .ended = -1 },
	};
	int status = prepare(&s) ? 1 : 0;

	catch_signals();
	if (!status && !s.only_saving && (begin(&s) || record(&s)))
		status = s.command.status ?: failure_status();
	s.is_over = true;
	if (!status && save(&s))
		status = 1;
	drain_close(&s.drain);
	recording_close(&s.recording);
	output_close(&s.output);
	if (status && s.command.pid)
		note("%s goes on as process %d", options->command[0], s.command.pid);
	return status ?: finish_command(&s);
}
