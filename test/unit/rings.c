// SPDX-License-Identifier: GPL-2.0
/*
 * One seeded history of the real rings: events of every kind on many CPUs, with
 * writers that are interrupted, lapped and stopped between their steps. Each
 * trace is held against a plain list of what was offered.
 */
#include <setjmp.h>

#include "check.h"
#include "reading.h"
#include "ring/freeze.h"
#include "timetrace.h"

#define MAX_EVENTS	200000
#define MAX_DEPTH	3
#define SLOT		sizeof(struct tt_slot)

/**
 * struct offered - what the test knows of one event
 * @ticks: its time
 * @cpu: its CPU
 * @pos: where it claimed
 * @bytes: how much; 0 if it was dropped
 * @backdated: by tt_record_at()
 * @stopped: its writer never finished
 * @exposed: a lapped writer may have spoilt it
 * @seen: in the trace at hand
 * @text: its message
 */
static struct offered {
	u64 ticks;
	unsigned int cpu;
	unsigned long pos, bytes;
	bool backdated, stopped, exposed, seen;
	char text[200];
} events[MAX_EVENTS];

static unsigned int nr_events, slots, interrupt_odds, lap_odds, stop_odds;
static unsigned long start[NATIVE_MAX_CPUS];

static struct writer {
	struct offered *event;
	bool lapped;
	jmp_buf stop;
} writers[MAX_DEPTH + 1];
static unsigned int depth;

/* What this history has exercised. */
static struct { unsigned int late, ties, torn, spoilt, trimmed, dropped, cut, taken; } met;

static unsigned long head(unsigned int cpu)
{
	return per_cpu(tt_ring, cpu).head;
}

static void record(void);

static void interrupt(void)
{
	unsigned int count;

	if (depth == MAX_DEPTH || !one_in(interrupt_odds))
		return;
	for (count = depth == 1 && one_in(lap_odds) ? slots + below(slots) : 1 + below(3); count--;)
		record();
}

u64 native_counter(void)
{
	u64 ticks = native_ticks += below(3);

	if (depth) {
		writers[depth].event->ticks = ticks;
		interrupt();
	}
	return ticks;
}

static void between_steps(void)
{
	struct writer *writer = &writers[depth];

	/* Stopping a writer that has been lapped is the ring's one stated limit. */
	if (!writer->lapped && one_in(stop_odds)) {
		writer->event->stopped = true;
		longjmp(writer->stop, 1);
	}
	interrupt();
	writer->lapped = head(native_cpu) - writer->event->pos > slots * SLOT;
}

void native_claimed(unsigned long pos, unsigned long bytes)
{
	if (!depth)
		return;
	writers[depth].event->pos = pos;
	writers[depth].event->bytes = bytes;
	between_steps();
}

void native_before_commit(void)
{
	if (depth)
		between_steps();
}

#define RECORD(fmt, ...) ({						\
	snprintf(event->text, sizeof(event->text), fmt, __VA_ARGS__);	\
	tt_record(fmt, __VA_ARGS__);					\
})

static void record_any_kind(struct offered *event, unsigned int n)
{
	u64 a = any_number(), b = any_number();
	char fmt[32];

	switch (below(8)) {
	case 0:
		RECORD("%u wide %llu", n, a);
		break;
	case 1:
		RECORD("%u wider %lld %llx %d", n, (s64)a, b, (int)b);
		break;
	case 2:
		snprintf(fmt, sizeof(fmt), "%%u copied %u %%d", below(1000));
		RECORD(fmt, n, (int)a);
		memset(fmt, '%', sizeof(fmt));
		break;
	case 3:
		snprintf(event->text, sizeof(event->text), "%u %%s%*d", n, below(150), 0);
		check(!tt_mark(tt_main_rings, event->text), "%s", event->text);
		break;
	case 4:
		event->backdated = true;
		event->ticks = one_in(10) ? a : native_ticks - below(900);
		snprintf(event->text, sizeof(event->text), "%u backdated", n);
		tt_record_at(event->ticks, "%u backdated", n);
		break;
	default:
		RECORD("%u narrow %d %u %x", n, (int)a, (u32)b, (u32)(a >> 32));
	}
}

/* A lapped writer has now written over whatever lies in its slots. */
static void expose_victims(const struct offered *lapped)
{
	unsigned long size = slots * SLOT;
	struct offered *other;

	for (other = (struct offered *)lapped + 1; other < events + nr_events; other++)
		other->exposed |= (other->pos - lapped->pos) % size < lapped->bytes ||
				  (lapped->pos - other->pos) % size < other->bytes;
}

static void record(void)
{
	struct writer *writer = &writers[++depth];

	check(nr_events < MAX_EVENTS, "too long a history");
	writer->event = &events[nr_events];
	writer->lapped = false;
	*writer->event = (struct offered) { .cpu = native_cpu };
	if (!setjmp(writer->stop))
		record_any_kind(writer->event, nr_events++);
	if (writer->lapped)
		expose_victims(writer->event);
	depth--;
}

static bool wrapped(unsigned int cpu)
{
	return head(cpu) - start[cpu] > slots * SLOT;
}

static bool in_ring(const struct offered *event)
{
	return event->bytes && head(event->cpu) - event->pos <= slots * SLOT;
}

static bool precedes(const struct offered *a, const struct offered *b)
{
	if (a->ticks != b->ticks)
		return a->ticks < b->ticks;
	met.ties++;
	return a->cpu != b->cpu ? a->cpu < b->cpu : a->pos < b->pos;
}

/* Every line is an offered event, exactly and once; all are in order; the counts add up. */
static struct tt_counts read_text(struct tt_text *text, size_t *bytes, u64 *marked)
{
	struct offered *event, *previous = NULL;
	char line[TT_LINE_MAX + 1], expected[300];
	struct tt_counts n = { };
	bool mark_next = false;
	u64 shown = 0;
	size_t len;

	for (event = events; event < events + nr_events; event++)
		event->seen = false;
	*bytes = 0;
	*marked = 0;

	while ((len = tt_text_line(text, line, TT_LINE_MAX))) {
		line[len] = '\0';
		if (sscanf(line, "# events: shown=%llu overwritten=%llu trimmed=%llu dropped=%llu torn=%llu",
			   &n.shown, &n.overwritten, &n.trimmed, &n.dropped, &n.torn) == 5)
			continue;
		mark_next |= !strcmp(line, "# every CPU is complete from here\n");
		if (!isdigit(line[0]))
			continue;

		event = &events[strtoul(strchr(line, ']') + 1, NULL, 10) % MAX_EVENTS];
		snprintf(expected, sizeof(expected), "%llu [C%02u] %s\n",
			 event->ticks, event->cpu, event->text);
		check(!strcmp(line, expected), "%s is not %s", line, expected);
		check(!event->seen && !event->stopped && in_ring(event), "%s", line);
		check(!previous || precedes(previous, event), "%s", line);
		met.late += previous && previous->cpu == event->cpu && previous->pos > event->pos;
		if (mark_next)
			*marked = event->ticks;
		mark_next = false;
		event->seen = true;
		previous = event;
		*bytes += len;
		shown++;
	}
	check(shown == n.shown, "%llu lines, but shown=%llu", shown, n.shown);
	check(n.shown + n.overwritten + n.trimmed + n.dropped + n.torn == nr_events,
	      "%llu+%llu+%llu+%llu+%llu, but %u offered",
	      n.shown, n.overwritten, n.trimmed, n.dropped, n.torn, nr_events);
	return n;
}

static struct tt_counts read_trace(bool keep_all, bool finish)
{
	struct tt_reader *reader;
	struct tt_counts counts;
	size_t bytes;
	u64 marked;

	*(bool *)param_keep_all = keep_all;
	tt_freeze_hold(tt_main_rings);
	reader = tt_reader_open(tt_main_trace);
	counts = read_text(reader->text, &bytes, &marked);
	close_reader(reader, finish);
	return counts;
}

/* With keep_all, all that survives is shown. Returns where every CPU is complete. */
static u64 check_everything(void)
{
	struct tt_counts n = read_trace(true, false);
	const struct offered *oldest[NATIVE_MAX_CPUS] = { };
	unsigned int cpu, dropped = 0, stopped = 0, spoilt = 0;
	const struct offered *event;
	bool any_wrapped = false;
	u64 complete = 0;

	for (event = events; event < events + nr_events; event++) {
		dropped += !event->bytes;
		if (!in_ring(event))
			continue;
		stopped += event->stopped;
		spoilt += !event->stopped && !event->seen;
		check(event->seen || event->stopped || event->exposed, "lost %s", event->text);
		if (event->seen && !event->backdated &&
		    (!oldest[event->cpu] || event->pos < oldest[event->cpu]->pos))
			oldest[event->cpu] = event;
	}
	for_each_possible_cpu(cpu) {
		any_wrapped |= wrapped(cpu);
		if (wrapped(cpu) && oldest[cpu])
			complete = max(complete, oldest[cpu]->ticks);
	}

	check(n.dropped == dropped && !n.trimmed, "dropped=%llu, not %u", n.dropped, dropped);
	check(!(stopped + spoilt) || n.torn, "%u stopped, %u spoilt, none torn", stopped, spoilt);
	check(any_wrapped || (n.torn == stopped && !n.overwritten), "torn=%llu", n.torn);
	check(stop_odds || lap_odds || !n.torn, "torn=%llu with no cause", n.torn);
	met.torn += stopped;
	met.spoilt += spoilt;
	met.dropped += dropped;
	return complete;
}

/* As a crash does: the newest that fit, and among them the newest of one CPU. */
static void check_newest(const bool *survives)
{
	struct tt_room room = { below(20000), 1, 512, below(nr_cpu_ids) }, left = room;
	const struct offered *event, *own = NULL;
	struct tt_reader *reader;
	struct tt_counts n;
	size_t bytes;
	u64 marked;

	tt_freeze_hold(tt_main_rings);
	reader = tt_reader_open(tt_main_trace);
	tt_text_start_newest(reader->text, &(struct tt_parts){ 1, { reader->text->snapshot } }, 0,
			     &left, reader->buf);
	n = read_text(reader->text, &bytes, &marked);
	close_reader(reader, false);

	check(bytes == room.total - left.total && (!n.trimmed || bytes + 250 > room.total),
	      "%zu bytes in a room of %zu", bytes, room.total);
	for (event = events; event < events + nr_events; event++) {
		if (!survives[event - events])
			continue;
		check(event->seen || !marked || event->ticks < marked, "hole at %s", event->text);
		if (event->cpu == room.cpu && (!own || precedes(own, event)))
			own = event;
	}
	check(!own || own->seen || room.total < 250, "CPU %d's newest is missing", room.cpu);
	met.cut += !!n.trimmed;
}

static void check_history(void)
{
	static bool survives[MAX_EVENTS];
	u64 complete = check_everything();
	unsigned int i, cpu;

	for (i = 0; i < nr_events; i++)
		survives[i] = events[i].seen;
	check_newest(survives);

	met.trimmed += read_trace(false, true).trimmed;
	for (i = 0; i < nr_events; i++) {
		const struct offered *event = &events[i];

		if (!event->backdated)
			check(event->seen == (survives[i] && event->ticks >= complete),
			      "%s, complete from %llu", event->text, complete);
		else if (survives[i] && (!complete || i == nr_events - 1))
			check(event->seen, "%s", event->text);
	}

	nr_events = 0;
	for_each_possible_cpu(cpu)
		start[cpu] = head(cpu);
	read_trace(false, true);
}

static u64 newest_ticks(void *unused, unsigned int n)
{
	return native_ticks;
}

/* A crash waits for no writer, so one that was let in before the freeze may write during it. */
static void check_late_writers(void)
{
	u64 ticks, previous = 0, shown = 0, printed = 0, taken = 0;
	struct tt_reader *reader;
	char line[TT_LINE_MAX + 1];
	unsigned int count;
	size_t len;

	for (count = 2 * slots * nr_cpu_ids; count--;) {
		native_cpu = below(nr_cpu_ids);
		tt_record("early");
	}
	*(bool *)param_keep_all = true;
	tt_freeze_hold(tt_main_rings);
	reader = tt_reader_open(tt_main_trace);
	for_each_possible_cpu(native_cpu)
		for (count = below(3); count--;)
			tt_write(tt_main_rings, 1, 1, newest_ticks, NULL);
	tt_text_start(reader->text, reader->text->snapshot);

	while ((len = tt_text_line(reader->text, line, TT_LINE_MAX))) {
		line[len] = '\0';
		if (sscanf(line, "# events: shown=%llu", &shown) == 1 ||
		    sscanf(line, "# %llu of the events", &taken) == 1 ||
		    sscanf(line, "%llu", &ticks) != 1)
			continue;
		check(ticks >= previous && strstr(line, "] early"), "%s", line);
		previous = ticks;
		printed++;
	}
	check(printed + taken == shown, "%llu + %llu, but shown=%llu", printed, taken, shown);
	met.taken += taken;
	close_reader(reader, true);
}

int main(int argc, char **argv)
{
	unsigned int round, i, count;

	srandom(atoi(argv[1]));
	slots = 64 << below(3);
	native_boot(one_in(4) ? 101 + below(20) : 1 + below(5), slots);
	native_ticks += any_number() >> 1;

	/* Positions cross 2^32, where their low halves start again. */
	for_each_possible_cpu(i) {
		start[i] = (1UL << 32) - below(4 * slots) * SLOT;
		per_cpu(tt_ring, i).head = start[i];
	}
	tt_read_clear(tt_main_trace);

	for (round = 0; round < 20; round++) {
		interrupt_odds = one_in(3) ? 0 : 12;
		lap_odds = one_in(2) ? 0 : 30;
		stop_odds = one_in(2) ? 0 : 60;
		for (count = below(one_in(2) ? slots / 2 : 6 * slots); count--;) {
			native_cpu = one_in(3) ? 0 : below(nr_cpu_ids);
			record();
		}
		if (one_in(3)) {
			/* Drops, but without the marks that freezing would add. */
			tt_freeze_hold(tt_main_rings);
			for (count = below(20); count--;)
				record();
			tt_freeze_release(tt_main_rings, true);
		}
		check_history();
	}
	check_late_writers();

	native_unload();
	printf("late=%u ties=%u torn=%u spoilt=%u trimmed=%u dropped=%u cut=%u taken=%u\n",
	       met.late, met.ties, met.torn, met.spoilt, met.trimmed, met.dropped, met.cut, met.taken);
	return 0;
}
