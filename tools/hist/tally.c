// SPDX-License-Identifier: GPL-2.0
#include "hist/show.h"
#include "hist/tally.h"

#define PROGRESS_HZ	4

static u64 lost(const struct tally *t)
{
	return t->overwritten + t->others.trimmed + t->others.dropped + t->others.missed;
}

static double seconds_at(const struct tally *t, u64 ticks)
{
	return ticks > t->whole.since ? (double)(ticks - t->whole.since) / t->hz : 0;
}

static void begin_interval(struct tally *t, u64 since)
{
	table_clear(&t->interval.table);
	t->interval.since = since;
	t->interval.calls = 0;
	t->due = t->whole.since + (u64)((t->intervals + 1) * t->seconds * t->hz);
}

/* A missed hit has no time, so no loss is put down to one interval. */
static void end_interval(struct tally *t, u64 until)
{
	struct period *p = &t->interval;

	printf("From %.3f to %.3f s: %llu call%s", seconds_at(t, p->since), seconds_at(t, until),
	       p->calls, plural(p->calls));
	printf(lost(t) ? "; %llu lost since the start\n" : "\n", lost(t));
	show_table(&p->table);
	putchar('\n');
	t->intervals++;
	begin_interval(t, until);
}

static void advance(struct tally *t, u64 ticks)
{
	while (ticks >= t->due)
		end_interval(t, t->due);
	t->now = max(t->now, ticks);
}

static void count(struct period *p, const struct key *key, const char *function,
		  const char comm[COMM_SIZE], u64 ns)
{
	struct table_row *row = table_row(&p->table, key, function);

	memcpy(row->comm, comm, COMM_SIZE);
	histogram_add(&row->histogram, ns);
	p->calls++;
}

/* The module has made these hits, so they can be trusted. common/event.h has their layout. */
static void on_event(struct sink *sink, const struct tt_decoder *decoder, const struct tt_event *event)
{
	struct tally *t = (struct tally *)sink;
	struct key key = { tt_id_type(event->id), t->by, .comm = "" };
	const struct tt_entry *entry = tt_schema_entry(decoder->schema, key.type);
	const u64 *word = event->word, *arg = word + TT_RETURN_HEAD_WORDS;
	char comm[COMM_SIZE] = "", **function = &t->functions[key.type];

	if (!(entry->flags & TT_ENTRY_RETURN))
		return;
	if (!*function)
		*function = format("%s", entry->text);

	/* The task that an interrupt finds on its CPU has not made the call. */
	if (t->by == BY_CPU)
		key.number = event->cpu;
	else if (t->by != BY_FUNCTION && tt_context_of(entry, word) != TT_IN_TASK)
		key.by = BY_INTERRUPT;
	else if (t->by != BY_FUNCTION)
		strncpy(comm, (const char *)(arg + entry->nargs), min_t(u64, *arg, COMM_SIZE));
	if (key.by == BY_PID)
		key.number = tt_hit_pid(word);
	if (key.by == BY_COMM)
		memcpy(key.comm, comm, COMM_SIZE);

	advance(t, word[0]);
	count(&t->whole, &key, *function, comm, word[TT_HIT_HEAD_WORDS]);
	if (t->seconds)
		count(&t->interval, &key, *function, comm, word[TT_HIT_HEAD_WORDS]);
}

static void on_note(struct sink *sink, const struct tt_note *note)
{
	struct tally *t = (struct tally *)sink;

	switch (note->kind) {
	case TT_RECORD_MACHINE:
		t->hz = note->machine.hz;
		break;
	case TT_RECORD_RECORDING:
		t->whole.since = note->recording.began;
		if (t->seconds)
			begin_interval(t, t->whole.since);
		break;
	case TT_RECORD_CLOCKS:
		advance(t, note->clocks.ticks);
		break;
	case TT_RECORD_LOST:
		t->overwritten += note->lost.events;
		break;
	case TT_RECORD_INCOMPLETE:
		extend(&t->gaps, "%s\n", note->text[0]);
		break;
	case TT_RECORD_COUNTS:
		t->others = (struct tt_binary_counts){
			note->counts.trimmed, note->counts.dropped, note->counts.missed,
		};
	}
}

static void on_horizon(struct sink *sink, u64 ticks, const struct tt_binary_counts *counts)
{
	struct tally *t = (struct tally *)sink;

	t->others = *counts;
	advance(t, ticks);
	if (!t->seconds && ticks >= t->progress_due) {
		show_progress(&t->whole.table, t->whole.calls, lost(t));
		t->progress_due = ticks + t->hz / PROGRESS_HZ;
	}
}

struct tally *tally_create(enum by by, double seconds)
{
	struct tally *t = allocated(calloc(1, sizeof(*t)));

	t->sink = (struct sink){ on_event, on_note, on_horizon, .ignores_late = true };
	t->by = by;
	t->seconds = seconds;
	t->due = UINT64_MAX;
	return t;
}

static void show_loss(u64 calls, const char *why)
{
	if (calls)
		printf("Lost %llu call%s %s.\n", calls, plural(calls), why);
}

void tally_finish(struct tally *t)
{
	u64 calls = t->whole.calls;
	char *gap;

	progress_end();
	if (t->seconds)
		end_interval(t, t->now);
	printf("In all %.3f s: %llu call%s", seconds_at(t, t->now), calls, plural(calls));
	if (lost(t))
		printf("; %llu more %s lost\n", lost(t), lost(t) == 1 ? "was" : "were");
	else
		puts(t->gaps ? "; more may be missing" : "; none was lost");
	show_table(&t->whole.table);

	show_loss(t->overwritten + t->others.trimmed, "that tt did not read in time; -b gives the rings more room");
	show_loss(t->others.missed, "that the probes missed");
	show_loss(t->others.dropped, "while the recording was frozen");
	for (char *rest = t->gaps; (gap = next_line(&rest));)
		printf("Incomplete: %s.\n", gap);
}
