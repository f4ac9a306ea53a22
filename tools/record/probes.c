// SPDX-License-Identifier: GPL-2.0
/*
 * A request to add probes costs the kernel tens of milliseconds, however few they
 * are, and may use up one of a few fprobes. So the definitions share their requests.
 */
#include <fcntl.h>
#include <unistd.h>

#include "common/parse/def.h"
#include "common/parse/scan.h"
#include "process.h"
#include "program/program.h"
#include "record/events.h"
#include "record/expand.h"
#include "record/probes.h"

#define BATCH_MAX	16384
#define PROGRESS_MS	250
#define SLOW_MAX	128	/* of those that the kernel attaches one by one */

static int check_count(const struct probes *p)
{
	size_t total = 0;

	for (size_t i = 0; i < p->count; i++) {
		const struct definition *d = &p->sets[i].definition;

		if (d->count > TT_PROBE_MAX)
			return fail("%s matches %zu functions, and the limit is %d probes; narrow the glob",
				    d->label, d->count, TT_PROBE_MAX);
		total += d->count;
	}
	if (total > TT_PROBE_MAX)
		return fail("the -p options match %zu functions in all, and the limit is %d probes; narrow a glob",
			    total, TT_PROBE_MAX);
	return 0;
}

static int prepare_under(struct probes *p, const struct options *options,
			 const struct tt_status *status, struct kernel *kernel)
{
	struct probe_set *root = &APPEND(p->sets, p->count);

	*root = (struct probe_set){};
	p->under.depth = options->depth ?: DEFAULT_DEPTH;
	if (!(status->abilities & TT_CAN_UNDER))
		return fail("--under needs ftrace, and a kernel whose kretprobes use rethook (CONFIG_KRETPROBE_ON_RETHOOK); try a glob, as in -p 'r:ext4_* $retval'");
	return under_prepare(&p->under, &root->definition, options->under, kernel);
}

static int expand_option(struct definition *d, const char *text, const struct tt_status *status,
			 struct kernel *kernel)
{
	if (!definition_parse(d, text) && d->path)
		return program_expand(d);
	/* Nor does a tracepoint need kprobes, or the list of symbols that comes with them. */
	if (text[strspn(text, TT_BLANKS)] != 't' && need_kprobes(status))
		return -1;
	return expand_probe(d, text, kernel);
}

int probes_prepare(struct probes *p, const struct options *options, const struct tt_status *status)
{
	struct kernel kernel = RUNNING_KERNEL;

	*p = (struct probes){ .batches_returns = status->abilities & TT_CAN_BATCH_RETURNS };
	memory_restrain();
	if (events_expand(p, options, &kernel, status->abilities & TT_CAN_KPROBE))
		return -1;
	for (size_t i = 0; i < options->definition_count; i++) {
		struct probe_set set = {};

		if (expand_option(&set.definition, options->definitions[i], status, &kernel))
			return -1;
		APPEND(p->sets, p->count) = set;
	}
	if (options->under && prepare_under(p, options, status, &kernel))
		return -1;
	memory_release();
	return check_count(p);
}

/**
 * struct sending - all the definitions on their way to the module
 * @recording: where they go
 * @lines: one for each probe
 * @count: entries in @lines
 * @set: that of the line which the module is to answer next
 * @index: of that line, within its set
 * @listed: the probes that the module has so far
 * @left_out: the lines of @set that it has left out
 * @reasons: why, and how many for each reason
 * @reason_count: entries in @reasons
 * @is_hopeless: some definition has no probe at all
 */
struct sending {
	struct recording *recording;
	struct tt_probe_line *lines;
	size_t count;
	struct probe_set *set;
	size_t index;
	size_t listed;
	size_t left_out;
	struct reason { char *text; size_t count; } *reasons;
	size_t reason_count;
	bool is_hopeless;
};

static void list_lines(struct sending *s, const struct probes *p)
{
	char *group = format("tt_%d", getpid());
	size_t in_batch = 0, slow = 0;

	for (const struct probe_set *set = p->sets; set < p->sets + p->count; set++) {
		const struct definition *d = &set->definition;

		for (size_t i = 0; i < d->count; i++) {
			u64 flags = definition_is_glob(d) * TT_LINE_OPTIONAL |
				    d->is_whole * TT_LINE_WHOLE |
				    d->lines[i].has_only_registers * TT_LINE_REGISTERS |
				    (d->origin == FROM_UNDER) * TT_LINE_ROOT;

			slow += !d->is_tracepoint && (!p->batches_returns || d->offset || d->path);
			if (++in_batch == BATCH_MAX || slow == SLOW_MAX) {
				flags |= TT_LINE_ENDS_BATCH;
				in_batch = 0;
				slow = 0;
			}
			APPEND(s->lines, s->count) =
				(struct tt_probe_line){ (uintptr_t)definition_line(d, i, group), flags };
		}
	}
	free(group);
}

/* The user's column for @column of @line; or 0, unless that is in clauses that tt left as typed. */
static size_t typed_column(const struct definition *d, const char *line, size_t column)
{
	size_t rest = strlen(line) + 1 - column, len;

	if (d->origin != FROM_PROBE || !column)
		return 0;
	len = strlen(d->text);
	if (rest >= strlen(d->clauses) || rest > len || strcmp(line + column - 1, d->text + len - rest))
		return 0;
	return len - rest + 1;
}

/* Tell the user of a refusal, in terms of what was typed. @line is the next to be answered. */
static int blame(const struct sending *s, const struct tt_probe_line *line)
{
	const struct tt_refusal *refusal = &s->recording->refusal;
	struct symbols symbols = { .path = SYMBOLS_FILE };
	bool unknown = refusal->code == ENOENT;
	const struct definition *d;
	size_t column;

	if (!refusal->column)
		return fail("cannot set the probes: %s", refusal->reason);
	d = &s->set->definition;
	column = typed_column(d, (const char *)(uintptr_t)line->text, refusal->column);
	if (column)
		return fail("%s: column %zu: %s", d->label, column, refusal->reason);
	if (definition_is_glob(d))
		return fail("%s: %s: %s", d->label, d->lines[s->index].site, refusal->reason);
	if (check_module(d, &symbols) || (unknown && symbols_load(&symbols)))
		return -1;
	return fail("%s: %s%s", d->label, refusal->reason, unknown ? hint_at_symbol(d, &symbols) : "");
}

static void count_reason(struct sending *s, const char *text)
{
	size_t i = 0;

	while (i < s->reason_count && strcmp(s->reasons[i].text, text))
		i++;
	if (i == s->reason_count)
		APPEND(s->reasons, s->reason_count) = (struct reason){ format("%s", text), 0 };
	s->reasons[i].count++;
	s->left_out++;
}

/* A set of -e lacks other architectures' members anyway. */
static void explain_left_out(struct sending *s)
{
	const struct definition *d = &s->set->definition;
	char *reasons = NULL;

	for (size_t i = 0; i < s->reason_count; i++) {
		extend(&reasons, "\n%8zu  %s", s->reasons[i].count, s->reasons[i].text);
		free(s->reasons[i].text);
	}
	s->is_hopeless |= s->left_out == d->count && !d->is_optional;
	if (s->left_out == d->count && d->is_optional)
		note("%s: recording without %s and the like:%s", d->label, d->lines->name, reasons);
	else if (s->left_out == d->count && d->origin == FROM_SET)
		note("%s: this kernel has none of the set's tracepoints:%s", d->label, reasons);
	else if (s->left_out == d->count)
		note("%s: no %s that matches can be probed:%s", d->label, definition_noun(d), reasons);
	else if (s->left_out && d->origin != FROM_SET)
		note("%s: left out %zu of %zu %ss, which cannot be probed:%s", d->label, s->left_out,
		     d->count, definition_noun(d), reasons);
	free(reasons);
	s->reason_count = 0;
	s->left_out = 0;
}

static void take_answer(struct sending *s, const struct tt_added *added)
{
	struct probe_set *set = s->set;

	if (!s->index)
		set->first = s->listed;
	s->listed += added->outcome == TT_ADDED;
	set->count = s->listed - set->first;
	if (added->outcome == TT_LEFT_OUT) {
		count_reason(s, added->text);
	} else if (*added->text) {
		set->warned = true;
		note("%s: warning: %s", set->definition.label, added->text);
	}

	if (++s->index == set->definition.count) {
		explain_left_out(s);
		s->set++;
		s->index = 0;
	}
}

/**
 * struct batch - one request, which another thread may watch as the module answers it
 * @answers: zeros where the module has yet to write
 * @size: of @answers
 * @before: the lines of earlier requests
 * @total: of all
 * @ended: a pipe that is closed when the request is over
 */
struct batch {
	char *answers;
	size_t size;
	size_t before;
	size_t total;
	int ended[2];
};

static void *show_progress(void *batch)
{
	const struct batch *b = batch;
	size_t at = 0, count = b->before, size;

	while (!poll(&(struct pollfd){ b->ended[0], POLLIN }, 1, PROGRESS_MS)) {
		for (; at < b->size && (size = READ_ONCE(((struct tt_added *)(b->answers + at))->size)); count++)
			at += size;
		progress(stop_signal ? "stopping" : "setting probes: %zu of %zu", count, b->total);
	}
	progress_end();
	return NULL;
}

/* Add the lines from *@first up to @end, or fewer if a signal comes; and move *@first behind them. */
static int add_batch(struct sending *s, size_t *first, size_t end)
{
	size_t count = end - *first;
	struct batch b = { allocated(calloc(count, TT_ADDED_MAX)), count * TT_ADDED_MAX, *first, s->count };
	struct tt_request request = {
		.kind = TT_ADD, .in = (uintptr_t)(s->lines + *first), .in_size = count * sizeof(*s->lines),
		.out = (uintptr_t)b.answers, .out_size = b.size,
	};
	pthread_t watcher;
	bool is_watched = isatty(STDERR_FILENO) && !pipe2(b.ended, O_CLOEXEC) &&
			  !thread_start(&watcher, show_progress, &b);
	bool done = recording_try(s->recording, &request);

	if (is_watched) {
		close(b.ended[1]);
		pthread_join(watcher, NULL);
		close(b.ended[0]);
	}
	for (size_t at = 0; at < request.out_size; ++*first) {
		take_answer(s, (struct tt_added *)(b.answers + at));
		at += ((struct tt_added *)(b.answers + at))->size;
	}
	free(b.answers);
	return stop_signal || s->is_hopeless ? -1 : done ? 0 : blame(s, s->lines + *first);
}

/* The probes may take many requests, and none is to be set unless there is memory for all. */
int probes_add(struct probes *p, struct recording *r)
{
	struct sending s = { .recording = r, .set = p->sets };
	struct tt_request weigh = { .kind = TT_WEIGH };
	size_t first = 0;
	int err = under_begin(&p->under, r);

	list_lines(&s, p);
	weigh.in = (uintptr_t)s.lines;
	weigh.in_size = s.count * sizeof(*s.lines);
	if (!err && s.count && !recording_try(r, &weigh))
		err = fail("cannot set the probes: %s", r->refusal.reason);

	for (size_t end = 1; end <= s.count && !err; end++) {
		if (end < s.count && !(s.lines[end - 1].flags & TT_LINE_ENDS_BATCH))
			continue;
		while (!err && first < end)
			err = add_batch(&s, &first, end);
	}
	while (s.count)
		free((char *)(uintptr_t)s.lines[--s.count].text);
	free(s.lines);
	free(s.reasons);
	return err ?: under_add_callees(&p->under, r);
}
