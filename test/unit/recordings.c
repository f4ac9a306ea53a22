// SPDX-License-Identifier: GPL-2.0
/*
 * Recordings come and go beside the main rings, and are copied, frozen, saved and resumed, while
 * others read, clear and freeze the main rings. Each trace must have just the events that were
 * put into its own rings, and into the main rings in its time, and count those that are gone.
 */
#include "kernel.h"

#include "check.h"
#include "reading.h"
#include "ring/freeze.h"

#define CPUS	2
#define STEPS	4000
#define EVENTS	(8 * STEPS)

/* Every event of one ring since it was made: where it starts, and its number; or 0 for a mark. */
static struct log {
	unsigned long head, count, pos[EVENTS];
	unsigned int number[EVENTS];
} logs[TT_ALL_RINGS][CPUS];

/* Each is a count of a log's events, by CPU. */
static struct model {
	struct tt_trace *trace;
	bool ends_at_freeze, is_stopped, by_freeze;
	unsigned long own_from[CPUS], main_from[CPUS], main_until[CPUS];
} models[TT_MAX_RECORDINGS];

static unsigned long main_unsaved[CPUS];	/* the first that no read or save has had */
static unsigned int serial, writing;
static bool is_freezing;
static struct { unsigned int full, copied, lapped, main_lapped, widened, outlived, lifted; } met;

u64 native_counter(void)
{
	return ++native_ticks;
}

/* An interrupt in the middle of a freeze offers an event to each recording that has stopped. */
void native_before_commit(void)
{
	for (struct model *m = models; is_freezing && m < models + TT_MAX_RECORDINGS; m++)
		if (m->trace && tt_is_stopped(m->trace->rings))
			tt_mark(m->trace->rings, "too late");
}

void native_claimed(unsigned long pos, unsigned long bytes)
{
	for (int set = 0; set < TT_ALL_RINGS; set++) {
		struct log *log = &logs[set][native_cpu];

		if (!tt_all_rings[set].slots || raw_cpu_ptr(tt_all_rings[set].ring)->head == log->head)
			continue;
		log->head = pos + bytes;
		log->pos[log->count] = pos;
		log->number[log->count++] = writing;
	}
}

static void count_events(unsigned long *to, const struct tt_rings *rings)
{
	for (int cpu = 0; cpu < CPUS; cpu++)
		to[cpu] = logs[rings - tt_all_rings][cpu].count;
}

static void write_some(struct tt_rings *rings)
{
	for (unsigned int n = 1 + below(one_in(12) ? 80 : 2); n; n--) {
		char text[80];

		native_cpu = below(CPUS);
		writing = ++serial;
		snprintf(text, sizeof(text), "#%-*u", one_in(3) ? 60 : 1, serial);
		tt_mark(rings, text);
	}
	writing = 0;
}

static void begin(struct model *m)
{
	count_events(m->own_from, m->trace->rings);
	count_events(m->main_from, tt_main_rings);
	m->is_stopped = false;
	m->by_freeze = false;
}

static void create(struct model *m)
{
	struct tt_trace *trace = tt_trace_create("", 64 << below(2), true);

	check(!IS_ERR(trace), "refused");
	memset(logs[trace - tt_traces], 0, sizeof(logs[0]));
	*m = (struct model){ trace, one_in(2) };
	check(!tt_read_clear(trace), "refused");
	tt_trace_stop_at(trace, m->ends_at_freeze ? TT_AT_FREEZE : TT_AT_CRASH);
	begin(m);

	for (m = models; m < models + TT_MAX_RECORDINGS && m->trace; m++)
		;
	if (m == models + TT_MAX_RECORDINGS) {
		check(tt_trace_create("", 64, true) == ERR_PTR(-EBUSY), "one too many");
		met.full++;
	}
}

static void stop(struct model *m, bool by_freeze)
{
	if (m->is_stopped)
		return;
	m->is_stopped = true;
	m->by_freeze = by_freeze;
	count_events(m->main_until, tt_main_rings);
}

static void freeze_main(void)
{
	unsigned long dropped[TT_MAX_RECORDINGS];
	bool froze;

	for (int i = 0; i < TT_MAX_RECORDINGS; i++)
		dropped[i] = models[i].trace ? tt_rings_dropped(models[i].trace->rings) : 0;
	is_freezing = true;
	froze = tt_freeze_stop(tt_main_rings);
	is_freezing = false;
	for (struct model *m = models; froze && m < models + TT_MAX_RECORDINGS; m++) {
		if (!m->trace || !m->ends_at_freeze || m->is_stopped)
			continue;
		check(m->trace->rings->dropped_at_stop == dropped[m - models], "a later drop is a loss");
		stop(m, true);
	}
}

/* Mark the numbers of the events that a ring still has. Returns how many it has lost. */
static unsigned long expect(bool *wanted, u64 *shown, const struct tt_rings *rings, int cpu,
			    unsigned long from, unsigned long until)
{
	const struct log *log = &logs[rings - tt_all_rings][cpu];
	unsigned long lost = 0;

	for (; from < until; from++) {
		if (log->head - log->pos[from] > rings->slots * TT_SLOT) {
			lost++;
		} else {
			wanted[log->number[from]] = true;
			++*shown;
		}
	}
	return lost;
}

static void compare(const struct model *m, struct tt_reader *reader)
{
	static bool wanted[EVENTS];
	const struct tt_counts *n = &reader->text->counts;
	unsigned long own[CPUS], main[CPUS], own_lost = 0, main_lost = 0;
	unsigned int number, last = 0;
	u64 shown = 0;

	memset(wanted, 0, sizeof(wanted));
	count_events(own, m->trace->rings);
	count_events(main, tt_main_rings);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		unsigned long from = m->by_freeze ? min(m->main_from[cpu], main_unsaved[cpu]) : m->main_from[cpu];

		met.widened += from < m->main_from[cpu];
		met.outlived += from < main_unsaved[cpu];
		own_lost += expect(wanted, &shown, m->trace->rings, cpu, m->own_from[cpu], own[cpu]);
		main_lost += expect(wanted, &shown, tt_main_rings, cpu, from,
				    m->is_stopped ? m->main_until[cpu] : main[cpu]);
	}
	met.lapped += !!own_lost;
	met.main_lapped += !!main_lost;
	check(n->shown == shown && n->overwritten == own_lost + main_lost && !n->torn && !n->trimmed,
	      "%llu shown and %llu overwritten, not %llu and %lu", n->shown, n->overwritten, shown,
	      own_lost + main_lost);

	while (tt_text_line(reader->text, reader->buf, TT_LINE_MAX)) {
		if (sscanf(reader->buf, "%*u [C%*u] #%u", &number) != 1)
			continue;
		check(wanted[number] && number > last, "%u after %u", number, last);
		wanted[number] = false;
		last = number;
	}
	check(!memchr(wanted + 1, true, serial), "an event is missing");
}

static void copy(const struct model *m)
{
	struct tt_reader *reader = tt_reader_open_on(m->trace, tt_read_copy(m->trace));

	compare(m, reader);
	check(tt_freeze_state(m->trace->rings) ? m->is_stopped : !m->is_stopped, "saving has frozen it");
	tt_reader_free(reader);
	tt_read_uncopy(m->trace);
	met.copied++;
}

static void save_and_resume(struct model *m)
{
	bool was_frozen = tt_is_stopped(tt_main_rings);
	unsigned long at_lift[CPUS];
	struct tt_reader *reader;

	tt_freeze_stop(m->trace->rings);
	stop(m, false);
	tt_freeze_hold(m->trace->rings);
	reader = tt_reader_open(m->trace);
	compare(m, reader);

	count_events(at_lift, tt_main_rings);
	tt_read_lift_main(m->trace, true);
	if (was_frozen && !tt_is_stopped(tt_main_rings)) {
		check(m->by_freeze, "another's freeze has been lifted");
		memcpy(main_unsaved, at_lift, sizeof(at_lift));
		met.lifted++;
	}
	close_reader(reader, true);
	begin(m);
}

static void take_main(void)
{
	count_events(main_unsaved, tt_main_rings);
	if (one_in(2)) {
		tt_read_clear(tt_main_trace);
	} else {
		tt_freeze_hold(tt_main_rings);
		close_reader(tt_reader_open(tt_main_trace), true);
	}
}

static void step(struct model *m)
{
	unsigned int what = below(40);

	if (!m->trace)
		return what < 8 ? create(m) : write_some(tt_main_rings);
	if (what < 14)
		return write_some(m->trace->rings);
	if (what < 26)
		return write_some(tt_main_rings);
	if (what < 31)
		return copy(m);
	if (what < 35)
		return save_and_resume(m);
	if (what < 36)
		return take_main();
	if (what < 37)
		return freeze_main();
	if (what < 38)
		return tt_freeze_lift(tt_main_rings);
	if (what < 39) {
		tt_freeze_stop(m->trace->rings);
		return stop(m, false);
	}
	tt_trace_unclaim(xchg(&m->trace, NULL), false);
}

int main(int argc, char **argv)
{
	srandom(atoi(argv[1]));
	native_boot(CPUS, 64);
	*(bool *)param_keep_all = true;
	for (int i = 0; i < STEPS; i++)
		step(&models[below(TT_MAX_RECORDINGS)]);
	/* Those that are frozen stay until the module goes. */
	for (struct model *m = models; m < models + TT_MAX_RECORDINGS; m++)
		if (m->trace)
			tt_trace_unclaim(m->trace, true);
	native_unload();
	printf("full=%u copied=%u lapped=%u main_lapped=%u widened=%u outlived=%u lifted=%u\n", met.full,
	       met.copied, met.lapped, met.main_lapped, met.widened, met.outlived, met.lifted);
	return 0;
}
