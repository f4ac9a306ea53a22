// SPDX-License-Identifier: GPL-2.0
/* tt record: set probes, run a command or wait, save the trace, and say how whole it is. */
#include <fcntl.h>
#include <unistd.h>

#include "process.h"
#include "record/drain.h"
#include "record/events.h"
#include "record/gaps.h"
#include "record/save.h"
#include "record/summary.h"
#include "verbs.h"

#define DEFAULT_OUTPUT	"timetrace.tt"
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
 * @pidfd: readable once the process of -P has ended, or -1
 * @only_saving: the trace was frozen already, so tt has not seen it being recorded
 * @is_over: nothing is to be recorded after the next trace has been saved
 * @gaps: why the trace that is being saved may not be whole; each reason has a NUL
 * @gaps_size: their size
 * @drain: for --stream
 * @sampler: for --sample, or NULL
 * @saved: with --repeat, how many numbered files there are
 * @earlier: the interference that is not about the trace in the rings, but those files
 */
struct session {
	const struct options *options;
	struct tt_status status;
	struct output output;
	struct recording recording;
	struct probes probes;
	struct switches switches;
	struct command command;
	int pidfd;
	bool only_saving;
	bool is_over;
	char *gaps;
	size_t gaps_size;
	struct drain drain;
	struct sampler *sampler;
	unsigned int saved;
	struct tt_interference earlier;
};

/* Without a run of its own, tt is there to save whatever the rings have. */
static bool has_own_run(const struct session *s)
{
	return s->probes.count || s->options->sample || s->options->command || s->options->pid;
}

static int check_state(struct session *s)
{
	const struct tt_status *status = &s->status;

	s->only_saving = status->is_stopped && !has_own_run(s) && !s->options->repeat;
	if (s->only_saving)
		return 0;
	if (status->readers)
		return fail("nothing is recorded while another process has %s open, or a dump is pending",
			    TRACE_FILE);
	if (status->is_stopped)
		return fail("a frozen trace has not been read; save it with \"tt record -o FILE\", or discard it with \"echo clear > %s\"",
			    CTL_FILE);
	if (!status->is_on)
		return fail("recording is off; turn it on with \"echo on > %s\"", CTL_FILE);
	if (status->offered)
		note("the trace will begin with up to %llu earlier events", status->offered);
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
	struct tt_request request = {
		.kind = TT_RESIZE, .arg = s->options->slots ?: events_slots(s->options, &s->status),
	};

	if (!request.arg || s->only_saving)
		return 0;
	if (!recording_try(&s->recording, &request)) {
		if (s->options->slots)
			return fail("-b: %s", s->recording.refusal.reason);
		note("the rings keep their size: %s", s->recording.refusal.reason);
	}
	return status_read(&s->status);
}

static int prepare(struct session *s)
{
	const struct options *options = s->options;

	if (status_read(&s->status) || open_output(s) || probes_prepare(&s->probes, options, &s->status))
		return -1;
	if (options->pid) {
		s->pidfd = process_open(options->pid);
		if (s->pidfd < 0)
			return -1;
	}
	if (recording_open(&s->recording) || recording_do(&s->recording, TT_CLAIM, s->probes.count, NULL))
		return -1;
	/* Read again, since another recording may have ended just before the claim. */
	return status_read(&s->status) ?: check_state(s) ?: resize_rings(s);
}

static int set_scope(struct session *s)
{
	const struct options *options = s->options;
	struct tt_request request = { .kind = TT_SCOPE, .arg = options->pid };

	if (!options->follow && !options->pid)
		return 0;
	if (!s->probes.count && !options->sample)
		note("-F and -P limit only the probes of -e and -p, and there are none");
	if (options->follow)
		return recording_do(&s->recording, TT_SCOPE, 0, NULL);
	if (!recording_try(&s->recording, &request))
		return fail("-P %d: %s", options->pid, s->recording.refusal.reason);
	return 0;
}

static int start_listening(struct session *s)
{
	bool stream = s->options->stream;
	bool names = names_tasks(s->options) || (stream && s->probes.count);
	u64 flags = stream * TT_START_STREAMING | has_own_run(s) * TT_START_NOTING |
		    names * TT_START_NAMING;

	if (stop_signal || sampler_open(&s->sampler, s->options, &s->status) ||
	    recording_do(&s->recording, TT_START, flags, NULL) || sampler_start(s->sampler))
		return -1;
	return stream ? drain_start(&s->drain, &s->recording, &s->output, s->sampler) : 0;
}

/*
 * End a recording whose COMMAND could not be run. The probes have seen the attempt, and may even
 * have frozen the trace. Earlier events, and a freeze from elsewhere, are not tt's to discard.
 */
static int abandon(struct session *s)
{
	struct report report = {};

	if (!recording_do(&s->recording, TT_STOP, 0, NULL) &&
	    !recording_do(&s->recording, TT_FORGET_NOTES, 0, NULL) &&
	    !recording_report(&s->recording, &report) && report.whole.frozen_by != TT_FROZEN_BY_OTHER &&
	    (s->status.offered || !write_file(CTL_FILE, "clear\n")))
		write_file(CTL_FILE, "unfreeze\n");
	report_free(&report);
	return fail("nothing was saved");
}

/* The probes ignore tt itself, so COMMAND is the first thing of ours that they see. */
static int begin(struct session *s)
{
	const char *until = s->options->repeat ? "has frozen often enough" : "freezes";
	char **argv = s->options->command;

	switches_watch(&s->switches);
	if (probes_add(&s->probes, &s->recording) || set_scope(s) || start_listening(s))
		return -1;

	if (!argv && s->options->pid)
		note("recording until process %d ends or the trace %s; press Ctrl-C to stop",
		     s->options->pid, until);
	else if (!argv)
		note("recording until the trace %s; press Ctrl-C to stop", until);
	else if (command_start(&s->command, argv, s->output.is_stdout))
		return abandon(s);
	if (argv && names_tasks(s->options))
		recording_do(&s->recording, TT_NOTE_CHILD, s->command.pid, NULL);
	/* From here on a stream's file is worth keeping, however tt ends. */
	if (s->options->stream && !output_publish(&s->output))
		return fail("cannot write to %s: %m", s->output.name);
	return 0;
}

/* Returns true if the trace has frozen, and nothing else has happened that ends a recording. */
static bool wait_for_freeze(struct session *s)
{
	struct pollfd polled[] = {
		{ .fd = s->recording.fd, .events = POLLIN },
		{ .fd = s->options->command ? -1 : s->pidfd, .events = POLLIN },
		{ .fd = s->drain.ended, .events = POLLIN },
	};

	command_wait_or_poll(&s->command, polled, ARRAY_SIZE(polled));
	return polled[0].revents && !polled[1].revents && !polled[2].revents;
}

/* Add this recording's gaps to the notes of the trace that is in the rings. */
static int note_gaps(struct session *s, struct report *report)
{
	const struct options *options = s->options;
	char *gaps = NULL, *gap;
	int err = 0;

	tt_interference_add(&report->whole.others, s->earlier, -1);
	/* An emptying takes nothing from a stream. */
	if (options->stream)
		report->whole.others.emptied_events = 0;
	gaps_from_switches(&gaps, &s->switches, report);
	gaps_from_report(&gaps, report, options->command && !options->repeat ? options->command[0] : NULL);
	sampler_gaps(s->sampler, report->whole.since, report->whole.until, &gaps);
	for (char *rest = gaps; !err && (gap = next_line(&rest));)
		err = recording_do(&s->recording, TT_NOTE_GAP, 0, gap);
	free(gaps);
	return err;
}

/* Learn all about the trace that is in the rings, before it is saved. */
static int take_stock(struct session *s, struct report *report)
{
	sampler_flush(s->sampler, s->is_over);
	if (s->options->under)
		recording_do(&s->recording, TT_NOTE_CALLEES, 0, NULL);
	if (!recording_report(&s->recording, report) && (s->only_saving || !note_gaps(s, report)))
		s->gaps = recording_ask(&s->recording, TT_ASK_GAPS, &s->gaps_size);
	return s->gaps ? 0 : fail("the trace is still in the kernel");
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
	bool numbered = !s->is_over || report->whole.frozen_by != TT_FROZEN_BY_NOTHING;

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
static int save_text(struct session *s, struct report *report, bool *has_mark, u64 *sampled)
{
	int err, trace = TEMP_FAILURE_RETRY(open(TRACE_FILE, O_RDONLY | O_CLOEXEC));

	if (trace < 0)
		return fail("cannot open %s: %m; the trace is still there, frozen", TRACE_FILE);
	err = take_stock(s, report) ?: choose_output(s, report);
	if (!err) {
		const struct tt_report *whole = &report->whole;
		struct sample *samples = sampler_take(s->sampler, whole->since, whole->until);

		for (const struct sample *each = samples; each; each = each->next)
			++*sampled;
		err = save_trace(trace, &s->output, has_mark, samples, whole->counts.shown + *sampled);
	}
	if (s->options->repeat)
		switches_watch(&s->switches);
	close(trace);
	return err;
}

static int save_stream(struct session *s, struct report *report)
{
	int err = s->only_saving ? drain_start(&s->drain, &s->recording, &s->output, NULL) : 0;

	err = err ?: take_stock(s, report) ?: drain_finish(&s->drain);
	report->whole.counts = s->drain.counts;
	return err;
}

/* Only the last reader to close the trace can empty the rings, and so end the freeze. */
static void report_lasting_freeze(void)
{
	struct tt_status status;

	if (status_read(&status))
		return;
	if (status.readers)
		note("%s",
		     "another process still has /proc/timetrace open, or a dump is pending, so the trace stays frozen and the next \"tt record\" will be refused; when that is over, run \"echo clear > /proc/timetrace_ctl\"");
	else if (status.is_stopped)
		note("the trace is frozen again; read or clear it before the next recording");
}

/* Save the trace, and tell the user how whole it is. */
static int save(struct session *s)
{
	struct saved saved = { .slots = s->status.events_per_cpu, .is_stream = s->options->stream };
	struct report report = {};
	struct tt_counts *n = &report.whole.counts;
	u64 sampled = 0;
	int err = saved.is_stream ? save_stream(s, &report) :
				    save_text(s, &report, &saved.has_mark, &sampled);

	/* Saving it empties the rings, which is no gap in the next. */
	report.whole.others.emptied++;
	report.whole.others.emptied_events += n->shown + n->overwritten + n->trimmed + n->torn;
	tt_interference_add(&s->earlier, report.whole.others, 1);

	n->shown += sampled;
	saved.name = s->output.name;
	saved.is_in_doubt = s->only_saving || s->gaps_size;
	if (!err)
		summarize_counts(&report, &saved);
	for (size_t at = 0; s->gaps && at < s->gaps_size; at += strlen(s->gaps + at) + 1)
		note("the trace is incomplete: %s", s->gaps + at);
	free(s->gaps);
	s->gaps = NULL;
	if (s->is_over)
		summarize_probes(&s->probes, &report);
	if (s->is_over && !err)
		report_lasting_freeze();
	report_free(&report);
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
		s->earlier.paused_events = report.whole.others.paused_events;
		err = report.whole.others.emptied < s->earlier.emptied;
		report_free(&report);
		if (!err)
			break;
		if (stop_signal)
			return -1;
		if (s->status.readers || !write_file(CTL_FILE, "clear\n"))
			usleep(RESUME_PAUSE_US);
	}
	return recording_do(&s->recording, TT_NOTE_ANEW, 0, NULL);
}

static int record(struct session *s)
{
	while (wait_for_freeze(s) && s->saved + 1 < s->options->repeat)
		if (save(s) || resume(s))
			return -1;
	/* A stream has no freeze to end its samples with its probes. */
	if (s->options->stream)
		sampler_flush(s->sampler, true);
	return recording_do(&s->recording, TT_STOP, 0, NULL);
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
		.options = options, .output.fd = -1, .recording.fd = -1, .pidfd = -1,
		.drain.ended = -1,
	};
	int status = prepare(&s) ? 1 : 0;

	catch_signals();
	if (!status && !s.only_saving && (begin(&s) || record(&s)))
		status = s.command.status ?: failure_status();
	s.is_over = true;
	if (!status && save(&s))
		status = 1;
	drain_end(&s.drain);
	recording_close(&s.recording);
	output_close(&s.output);
	if (status && s.command.pid)
		note("%s goes on as process %d", options->command[0], s.command.pid);
	return status ?: finish_command(&s);
}
