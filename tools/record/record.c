// SPDX-License-Identifier: GPL-2.0
/* tt record: set probes, run a command or wait, save the trace, and say how whole it is. */
#include <unistd.h>

#include "added/share.h"
#include "process.h"
#include "record/claim.h"
#include "record/drain.h"
#include "record/events.h"
#include "record/gaps.h"
#include "record/save.h"
#include "record/series.h"
#include "record/summary.h"
#include "user/programs.h"
#include "verbs.h"

#define RESUME_PAUSE_US	20000

/**
 * struct session - one run of tt record
 * @options: the command line
 * @is_alone: it does without the module
 * @status: the module's, once the rings have been claimed
 * @output: where the trace goes
 * @recording: owns the rings and the probes
 * @claim: which rings
 * @probes: what -e and -p ask for
 * @switches: watched throughout, since others' probes record into the trace too
 * @switch_gaps: the lines for those that the trace's notes have already
 * @command: the user's
 * @scope: whom its probes listen to
 * @has_begun: its probes listen
 * @is_over: nothing is to be recorded after the next trace has been saved
 * @drain: for --stream
 * @added: the samples and the programs' events
 * @saved: with --repeat, how many numbered files it has saved
 * @number: that of the newest numbered file
 * @numbered: the path of the one at hand
 */
struct session {
	const struct options *options;
	bool is_alone;
	struct tt_status status;
	struct output output;
	struct recording recording;
	enum claim claim;
	struct probes probes;
	struct switches switches;
	char *switch_gaps;
	struct command command;
	struct scope scope;
	bool has_begun;
	bool is_over;
	struct drain drain;
	struct added added;
	u64 saved;
	u64 number;
	char *numbered;
};

/* The trace was frozen already, so tt has not seen it being recorded. */
static bool is_only_saving(const struct session *s)
{
	return s->claim == CLAIM_FROZEN || s->claim == CLAIM_KEPT;
}

static const char *output_path(const struct session *s)
{
	return s->options->output ?: DEFAULT_OUTPUT;
}

/* Only a descriptor or a special file is open at this point. */
static int open_output(struct session *s)
{
	if (s->options->consumer)
		s->output = (struct output){ "the histograms", s->options->consumer->fd };
	if (s->options->consumer || !saves_itself(s->options))
		return 0;
	if (output_open(&s->output, output_path(s)))
		return -1;
	if (s->options->repeat && s->output.fd >= 0)
		return fail("--repeat saves numbered files, so -o cannot be %s", s->output.name);
	if (s->options->stream && isatty(s->output.fd))
		return fail("a binary trace is not for a terminal; pipe it into \"tt print -\"");
	return 0;
}

static int prepare(struct session *s)
{
	const struct options *options = s->options;

	if (open_output(s) || claim_alone(&s->is_alone, options) || status_read(&s->status) ||
	    probes_prepare(&s->probes, options, &s->status))
		return -1;
	return recording_open(&s->recording) ?:
	       claim_rings(&s->claim, &s->recording, options, s->probes.count, &s->status);
}

static bool is_scoped(const struct options *options)
{
	return scope_limits_tasks(&options->scope) || options->scope.cpu_count;
}

static int set_scope(struct session *s)
{
	const struct scope_options *scope = &s->options->scope;

	/* -P also says whose events to collect. */
	if ((scope->follow || scope->cgroup || scope->cpu_count) && !s->probes.count && !s->options->sample)
		note("-F, --cgroup and --cpus limit only the probes of -e and -p, and there are none");
	return scope_set(&s->scope, scope, &s->recording);
}

/* A stream keeps no added events, so it has none to copy. */
static int share(struct session *s)
{
	struct report report;
	int err;

	if (s->options->stream || !added_has_source(&s->added))
		return 0;
	err = recording_report(&s->recording, &report) ?: share_start(&s->added, report.whole.name);
	report_free(&report);
	return err;
}

static int start_listening(struct session *s)
{
	bool stream = s->options->stream;
	bool names = names_tasks(s->options) || (stream && s->probes.count && !s->options->consumer);
	u64 flags = stream * TT_START_STREAMING | names * TT_START_NAMING;

	if (stop_signal || added_open(&s->added, s->options, &s->recording, &s->status) || share(s) ||
	    recording_do(&s->recording, TT_START, flags, NULL) || added_start(&s->added))
		return -1;
	s->drain.is_quiet = s->options->consumer;
	return stream ? drain_start(&s->drain, &s->recording, &s->output, &s->added) : 0;
}

/* End a recording whose COMMAND could not be run. The probes may even have frozen the trace. */
static int abandon(struct session *s)
{
	recording_do(&s->recording, TT_DONE, false, NULL);
	return fail("nothing was saved");
}

static void say_until_when(const struct session *s)
{
	const struct options *options = s->options;
	const char *scope_ends = scope_end_in_words(&s->scope);

	if (options->consumer)
		note("counting until %syou press Ctrl-C", scope_ends);
	else if (options->repeat == FOR_EVER || !saves_itself(options))
		note("recording until %syou press Ctrl-C%s", scope_ends,
		     options->name ? draft("; \"tt save %s\" copies the trace", options->name) : "");
	else
		note("recording until %sthe trace %s; press Ctrl-C to stop", scope_ends,
		     options->repeat ? "has frozen often enough" : "freezes");
}

/* The probes ignore tt itself, so COMMAND is the first thing of ours that they see. */
static int begin(struct session *s)
{
	char **argv = s->options->command;

	switches_watch(&s->switches);
	if (set_scope(s) || probes_add(&s->probes, &s->recording) ||
	    claim_main_room(&s->recording, s->options, s->probes.count) || start_listening(s))
		return -1;

	s->has_begun = true;
	if (!argv)
		say_until_when(s);
	else if (command_start(&s->command, argv, s->output.is_stdout))
		return abandon(s);
	if (argv && names_tasks(s->options))
		recording_do(&s->recording, TT_NOTE_CHILD, s->command.pid, NULL);
	/* From here on a stream's file is worth keeping, however tt ends. */
	if (s->options->stream && !output_publish(&s->output))
		return fail("cannot write to %s: %m", s->output.name);
	return 0;
}

/* Add each line of @gaps, which this frees, to the trace's notes; but none of those in *@noted. */
static int note_lines(struct session *s, char *gaps, char **noted)
{
	char *gap;
	int err = 0;

	for (char *rest = gaps; !err && (gap = next_line(&rest));) {
		if (noted && *noted && strstr(*noted, gap))
			continue;
		if (noted)
			extend(noted, "%s\n", gap);
		err = recording_do(&s->recording, TT_NOTE_GAP, 0, gap);
	}
	free(gaps);
	return err;
}

static int note_switches(struct session *s, const struct report *report)
{
	char *gaps = NULL;

	gaps_from_switches(&gaps, &s->switches, report);
	return note_lines(s, gaps, &s->switch_gaps);
}

/* tt save may come at any moment, so a recording with a name notes a switch at once. */
static void keep_up_with_switches(struct session *s)
{
	struct report report;

	if (!recording_report(&s->recording, &report))
		note_switches(s, &report);
	report_free(&report);
}

/* Returns true if the trace has frozen, and nothing else has happened that ends a recording. */
static bool wait_for_freeze(struct session *s, bool is_frozen)
{
	for (;;) {
		struct pollfd polled[] = {
			{ .fd = is_frozen ? -1 : s->recording.fd, .events = POLLIN },
			{ .fd = s->drain.ended, .events = POLLIN },
			{ .fd = s->options->name ? s->switches.inotify : -1, .events = POLLIN },
		};
		bool had_command = s->command.pid;

		if (scope_wait(&s->scope, &s->command, polled, ARRAY_SIZE(polled)) || polled[1].revents)
			return false;
		if (polled[0].revents || !polled[2].revents || stop_signal || had_command != !!s->command.pid)
			return polled[0].revents;
		keep_up_with_switches(s);
	}
}

/* Add this recording's gaps to the notes of its trace. */
static int note_gaps(struct session *s, struct report *report)
{
	const struct options *options = s->options;
	char *gaps = NULL;

	if (is_only_saving(s))
		return report->whole.added_by ? note_lines(s, format(LACKS_ADDED), NULL) : 0;
	/* An emptying takes nothing from a stream. */
	if (options->stream)
		report->whole.others.emptied_events = 0;
	gaps_from_report(&gaps, report, options->command && !options->repeat ? options->command[0] : NULL);
	if (s->scope.is_removed && options->command)
		extend(&gaps, "the cgroup was removed, and a new one of its name is not recorded\n");
	added_gaps(&s->added, report->whole.since, report->whole.until, &gaps);
	return note_switches(s, report) | note_lines(s, gaps, NULL);
}

/* Learn all about the trace, before it is saved. */
static int take_stock(struct session *s, struct report *report, struct saved *saved)
{
	added_flush(&s->added, s->is_over);
	if (s->options->under)
		recording_do(&s->recording, TT_NOTE_CALLEES, 0, NULL);
	if (!recording_report(&s->recording, report) && !note_gaps(s, report))
		saved->gaps = recording_ask(&s->recording, TT_ASK_GAPS, &saved->gaps_size);
	return saved->gaps ? 0 : -1;
}

/* A rescue that is run once too often finds only its own mark, and is not to replace the rescued. */
static bool has_waited_in_vain(struct session *s)
{
	return (s->claim == CLAIM_MAIN || s->claim == CLAIM_FROZEN) && s->output.fd < 0 &&
	       !status_read(&s->status) && s->status.offered <= 1;
}

/* With --repeat, a trace that no freeze has ended goes to the file without a number. */
static bool gets_number(const struct session *s, const struct report *report)
{
	return s->options->repeat && (!s->is_over || report->whole.frozen_by != TT_FROZEN_BY_NOTHING);
}

/* With --keep, the numbers go on from an older run's. */
static int choose_output(struct session *s, const struct report *report)
{
	const char *path = output_path(s);

	if (!s->options->repeat)
		return has_waited_in_vain(s) ? series_set_aside(path, false) : 0;
	output_close(&s->output);
	if (s->options->keep)
		s->number = max(s->number, series_last(path));
	else if (!s->saved && series_set_aside(path, true))
		return -1;
	free(s->numbered);
	s->numbered = format("%s.%llu", path, s->number + 1);
	return output_open(&s->output, gets_number(s, report) ? s->numbered : path);
}

/* The text is opened before the report is read: while it is open, nobody can empty the rings. */
static int save_text(struct session *s, struct report *report, struct saved *saved)
{
	struct tt_report *whole = &report->whole;
	struct text text = { .counts = &whole->counts };
	int err = recording_do(&s->recording, TT_OPEN_TEXT, 0, NULL) ?: take_stock(s, report, saved) ?:
		  choose_output(s, report);

	if (!err)
		text.notes = recording_ask(&s->recording, TT_ASK_NOTES, &text.notes_size);
	if (!text.notes)
		return -1;
	text.added = added_copy(&s->added, whole->since, whole->until, &whole->counts);
	err = save_trace(&s->recording, &text, &s->output);
	saved->has_mark = text.has_mark;
	free(text.notes);
	return err;
}

static int save_stream(struct session *s, struct report *report, struct saved *saved)
{
	int err = is_only_saving(s) ? drain_start(&s->drain, &s->recording, &s->output, &s->added) : 0;

	err = err ?: take_stock(s, report, saved) ?: drain_finish(&s->drain);
	report->whole.counts = s->drain.counts;
	return err;
}

/* Only the last reader to close the main trace can empty its rings, and so end the freeze. */
static void report_lasting_freeze(const struct session *s)
{
	bool is_main = s->claim == CLAIM_MAIN || s->claim == CLAIM_FROZEN;
	struct tt_status status;

	if (!is_main || status_read(&status))
		return;
	if (status.readers)
		note("%s",
		     "another process still has /proc/timetrace open, or a dump is pending, so the trace stays frozen; when that is over, run \"echo clear > /proc/timetrace_ctl\"");
	else if (status.is_stopped)
		note("the trace is frozen again; read or clear it before the next recording");
}

/* Save the trace, and tell the user how whole it is. */
static int save(struct session *s)
{
	struct saved saved = { .is_stream = s->options->stream, .is_in_doubt = is_only_saving(s) };
	struct report report = {};
	int err = saved.is_stream ? save_stream(s, &report, &saved) : save_text(s, &report, &saved);

	if (!err && gets_number(s, &report)) {
		s->saved++;
		s->number++;
	}
	if (!err && s->options->keep)
		series_prune(output_path(s), s->options->keep);
	if (!err && s->is_over)
		err = recording_do(&s->recording, TT_DONE, true, NULL);

	saved.name = s->output.name;
	/* Without probes, the rings that can overflow are the main ones and those of threads. */
	if (s->claim == CLAIM_OWN && !s->probes.count)
		report.whole.slots = s->is_alone ? programs_slots(s->options) : s->status.events_per_cpu;
	if (s->options->consumer)
		s->options->consumer->has_all = !err;
	else if (!err)
		summarize_counts(&report, &saved);
	if (!s->options->consumer)
		summarize_gaps(&saved);
	if (s->is_alone && !err && !s->saved && !report.whole.counts.shown)
		note("no program has recorded anything; only those built with timetrace_user.h can");
	if (s->is_over)
		summarize_probes(&s->probes, &report, is_scoped(s->options));
	if (s->is_over && !err)
		report_lasting_freeze(s);
	if (!saved.is_stream)
		output_close(&s->output);
	free(saved.gaps);
	report_free(&report);
	return err;
}

/* A trace that could not be saved outlasts tt, unless it is a stream that its reader has left. */
static void keep_in_kernel(struct session *s)
{
	if (s->is_alone || s->options->consumer || (s->options->stream && s->drain.write_error == EPIPE))
		recording_do(&s->recording, TT_DONE, false, NULL);
	else if (!recording_do(&s->recording, TT_STOP, true, NULL))
		note("%s still in the kernel, frozen; save %s elsewhere with \"tt record -o FILE\"",
		     s->options->stream ? "the newest events are" : "the trace is",
		     s->options->stream ? "them" : "it");
}

/* Record on. Other readers and dumps may keep a main trace that has been saved for a while. */
static int resume(struct session *s, bool saved)
{
	added_resume(&s->added, saved);
	while (!recording_try_with(&s->recording, TT_RESUME, saved)) {
		if (stop_signal)
			return -1;
		if (s->recording.refusal.code != EBUSY)
			return fail("%s", s->recording.refusal.reason);
		usleep(RESUME_PAUSE_US);
	}
	if (saved) {
		free(s->switch_gaps);
		s->switch_gaps = NULL;
	}
	return 0;
}

/* A recording without an end outlives a full disk. */
static int save_and_resume(struct session *s)
{
	int err = save(s);

	if (err && s->options->repeat != FOR_EVER) {
		keep_in_kernel(s);
		return -1;
	}
	if (err)
		note("that trace was not saved; the recording goes on");
	return resume(s, !err);
}

static int record(struct session *s)
{
	const struct options *options = s->options;

	while (wait_for_freeze(s, false)) {
		if (!saves_itself(options)) {
			added_flush(&s->added, true);
			note("the trace has frozen; \"tt save %s\" copies it", options->name);
			wait_for_freeze(s, true);
			break;
		}
		if (s->saved + 1 >= options->repeat && options->repeat != FOR_EVER)
			break;
		if (save_and_resume(s))
			return -1;
	}
	/* A stream has no freeze to end its added events with its probes. */
	if (options->stream)
		added_flush(&s->added, true);
	return recording_do(&s->recording, TT_STOP, !options->stream, NULL);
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
	/* Some threads use it until tt ends. */
	static struct session s = { .output.fd = -1, .recording.fd = -1, .drain.ended = -1 };
	int status;

	s.options = options;
	status = prepare(&s) ? 1 : 0;
	catch_signals();
	if (!status && !is_only_saving(&s) && (begin(&s) || record(&s)))
		status = s.command.status ?: failure_status();
	if (status && stop_signal && !s.has_begun)
		note("stopped before the recording began");
	s.is_over = true;
	if (!status && saves_itself(options) && save(&s)) {
		keep_in_kernel(&s);
		status = 1;
	}
	drain_end(&s.drain);
	added_flush(&s.added, true);
	share_end(&s.added);
	recording_close(&s.recording);
	output_close(&s.output);
	if (status && s.command.pid)
		note("%s goes on as process %d", options->command[0], s.command.pid);
	return status ?: finish_command(&s);
}
