// SPDX-License-Identifier: GPL-2.0
/*
 * One seeded history of a real stream. The drain runs between any two steps of
 * writers that are interrupted and lapped, as it would on another CPU.
 *
 * "streams SEED FILE" writes the binary trace to FILE. It prints each event that
 * was offered as a line of the trace, in the order of the claims, and last how
 * often a writer was lapped.
 */
#include "check.h"
#include "output/stream.h"
#include "read/trace.h"
#include "ring/clock.h"
#include "ring/rehearsal.h"
#include "timetrace.h"

#define MAX_DEPTH	3

static struct writer {
	u64 ticks;
	unsigned long pos;
	char text[300];
} writers[MAX_DEPTH + 1];

static unsigned int depth, slots, drain_odds, serial, lapped_writers;
static struct tt_stream *stream;
static bool draining;
static FILE *file;

static void wake(void *unused)
{
}

/* One module's code, with a function every 16 bytes. Each load gives those other names. */
static struct module module = { .mem[MOD_TEXT] = { (void *)0x10000, 0x1000 } };
static unsigned int loads;

int sprint_symbol(char *buffer, unsigned long address)
{
	return sprintf(buffer, "f%lx_%u+0x%lx/0x10 [m]", address / 16, loads, address % 16);
}

static void reload_module(void)
{
	native_ticks += 1000;
	native_module_notifier->notifier_call(NULL, MODULE_STATE_GOING, &module);
	loads++;
	tt_stream_code_changed(stream);
}

/* A worker is a task, so none runs on a CPU that is in the middle of an event. */
static void run_workers(void)
{
	unsigned int writing = native_cpu;

	for_each_possible_cpu(native_cpu) {
		struct work_struct *work = native_work[native_cpu];

		if (work && (!depth || native_cpu != writing) && one_in(2)) {
			native_work[native_cpu] = NULL;
			work->func(work);
		}
	}
	native_cpu = writing;
}

/* Writers go on between two records of a round, too. */
static void drain_a_little(void)
{
	static u64 records[TT_STREAM_ROOM / sizeof(u64)];
	static bool in_round;

	draining = true;
	run_workers();
	if (!in_round)
		tt_stream_round(stream);
	do
		in_round = fwrite(records, 1, tt_stream_next(stream, (char *)records), file);
	while (in_round && !one_in(4));
	draining = false;
}

static void record(void);

static void between_steps(void)
{
	if (one_in(drain_odds))
		drain_a_little();
	if (depth < MAX_DEPTH && one_in(12))
		for (int count = depth == 1 && one_in(30) ? slots / 2 + below(slots) : 2; count--;)
			record();
}

u64 native_counter(void)
{
	u64 ticks = native_ticks += below(3);

	if (depth && !draining) {
		writers[depth].ticks = ticks;
		between_steps();
	}
	return ticks;
}

void native_claimed(unsigned long pos, unsigned long bytes)
{
	if (*writers[depth].text)
		printf("%llu [C%02u] %s\n", writers[depth].ticks, native_cpu, writers[depth].text);
	writers[depth].pos = pos;
	between_steps();
}

/* A lapped writer has now filled a newer event's slot, which still looks whole. */
void native_before_commit(void)
{
	if (per_cpu(tt_ring, native_cpu).head - writers[depth].pos > slots * sizeof(struct tt_slot)) {
		lapped_writers++;
		for (int i = 0; i < 20; i++)
			drain_a_little();
	}
	between_steps();
}

#define RECORD(fmt, ...) ({						\
	snprintf(w->text, sizeof(w->text), fmt, __VA_ARGS__);		\
	tt_record(fmt, __VA_ARGS__);					\
})

static void record(void)
{
	struct writer *w = &writers[++depth];
	u64 a = any_number(), b = any_number();
	unsigned int n = serial++;
	char fmt[32];

	switch (below(8)) {
	case 0:
		RECORD("%u wide %lld %llx %d", n, (s64)a, b, (int)b);
		break;
	case 1:
		snprintf(fmt, sizeof(fmt), "%%u copied %u %%d", below(1000));
		RECORD(fmt, n, (int)a);
		break;
	case 2:
		snprintf(w->text, sizeof(w->text), "%u %%s%*d", n, below(150), 0);
		check(!tt_mark(tt_main_rings, w->text), "%s", w->text);
		break;
	case 3:
		w->ticks = native_ticks - below(900);
		snprintf(w->text, sizeof(w->text), "%u backdated", n);
		tt_record_at(w->ticks, "%u backdated", n);
		break;
	case 4:
		a = (u64)module.mem[MOD_TEXT].base + a % module.mem[MOD_TEXT].size;
		sprint_symbol(w->text + sprintf(w->text, "%u at ", n), a);
		tt_record("%u at %pS", n, (void *)a);
		break;
	default:
		RECORD("%u narrow %d %u %x", n, (int)a, (u32)b, (u32)(a >> 32));
	}
	depth--;
}

static u64 no_word(void *unused, unsigned int n)
{
	return 0;
}

/* This offers nothing to the trace. */
static void rehearse(void)
{
	unsigned int nslots = 1 + below(3);
	struct tt_rehearsal rehearsal;

	*writers[++depth].text = '\0';
	check(tt_rehearsal_begin(&rehearsal, tt_main_rings), "refused");
	tt_write(tt_main_rings, TT_ID(TT_TYPE_REHEARSED, nslots * TT_SLOT_WORDS), nslots, no_word, NULL);
	tt_rehearsal_end(&rehearsal, 1);
	depth--;
}

int main(int argc, char **argv)
{
	srandom(atoi(argv[1]));
	file = fopen(argv[2], "w");
	slots = 64 << below(4);
	native_ticks = 1ULL << 40;
	native_boot(1 + below(4), slots);
	stream = tt_stream_open(tt_main_trace, wake, NULL);
	check(file && stream, "no stream");

	for (int round = 0; round < 40; round++) {
		drain_odds = one_in(2) ? 20 : 4 * slots;
		for (int count = below(3 * slots); count--;) {
			native_cpu = below(nr_cpu_ids);
			record();
			if (one_in(10))
				rehearse();
			if (one_in(4 * slots))
				reload_module();
		}
		/* Time passes, so that there are horizons; and a CPU may be unplugged meanwhile. */
		native_offline = one_in(3) ? 2 : 0;
		for (int i = below(2) * 20; i--;)
			drain_a_little();
		native_offline = 0;
		native_ticks += tt_clock_hz / 20;
	}

	tt_stream_finish(stream);
	while (tt_stream_state(stream) < TT_STREAM_FINISHED)
		drain_a_little();
	tt_stream_close(stream, true);
	native_unload();
	printf("%u\n", lapped_writers);
	return fclose(file);
}
