// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/decode/digits.h"
#include "process.h"
#include "record/events.h"
#include "sample/arch.h"
#include "sample/chain.h"
#include "sample/names.h"
#include "sample/sampler.h"

#define ROUND_MS	100
#define LAG_MS		300		/* from which on the thread hurries; the buffers hold more */
#define CALM_NICE	10
#define PACE_EVERY	16		/* records */
#define TASK_ROUNDS	5		/* between two prunings */
#define FILE_ROUNDS	100
#define STORE_BYTES	(8 << 20)	/* for each CPU, at least */
#define STORE_PER_SLOT	4
#define MAX_RATE_FILE	"/proc/sys/kernel/perf_event_max_sample_rate"
#define TOO_OFTEN	"kernel.perf_event_max_sample_rate allows only %lu samples a second"

/* A CPU's two rings. They are apart so that a flood of samples costs no record of a mapping. */
enum { CHANGES, SAMPLES, RINGS_PER_CPU };

/**
 * struct sampler - the sampler. Once it has started, only its thread uses it.
 * @period: between samples, in ns
 * @scope: says which CPUs are sampled
 * @scoped: the recording whose tasks alone are sampled, or NULL
 * @module: for naming the kernel's addresses
 * @rings: for each possible CPU
 * @count: entries in @rings
 * @online: how many CPUs have their rings open
 * @before: when the round before began
 * @now: when this one did
 * @blind: samples from this time in ns on may have been in code of which tt has not heard
 * @scanned: nor does tt know the code of those before this time
 * @nice: the thread's
 * @items: the records of this round
 * @record: room for one that wraps round its buffer
 * @source: the thread and the samples
 */
struct sampler {
	u64 period;
	const struct scope_options *scope;
	const struct recording *scoped;
	struct recording module;
	struct perf_ring *rings;
	size_t count;
	long online;
	struct tt_clocks before;
	struct tt_clocks now;
	u64 blind;
	u64 scanned;
	int nice;
	struct perf_item *items;
	u64 record[PERF_RECORD_ROOM / sizeof(u64)];
	struct source *source;
};

/* perf cannot stamp a record with the counter, but a round is short enough to interpolate. */
static u64 ticks_at(const struct sampler *s, u64 ns)
{
	double ticks = (s64)(s->now.ticks - s->before.ticks);
	double rate = ticks / (s->now.mono_raw - s->before.mono_raw ?: 1);

	return s->before.ticks + (s64)((s64)(ns - s->before.mono_raw) * rate);
}

static void close_cpu(struct perf_ring *rings)
{
	perf_close(&rings[SAMPLES]);
	perf_close(&rings[CHANGES]);
}

/* Open the rings of the CPUs that are online and have none. Returns an errno, or 0. */
static int open_cpus(struct sampler *s)
{
	long online = sysconf(_SC_NPROCESSORS_ONLN);
	int error = 0;

	for (unsigned int cpu = 0; s->online < online && cpu < s->count / RINGS_PER_CPU; cpu++) {
		struct perf_ring *rings = &s->rings[cpu * RINGS_PER_CPU];

		if (rings->page)
			continue;
		if (perf_open(&rings[CHANGES], cpu, 0, online) &&
		    (!scope_has_cpu(s->scope, cpu) || perf_open(&rings[SAMPLES], cpu, s->period, online))) {
			s->online++;
		} else {
			error = errno == ENODEV ? error : errno;
			close_cpu(rings);
		}
	}
	return error;
}

static char *put_field(char *to, const char *name, u64 value)
{
	return tt_decimal(stpcpy(to, name), value);
}

static void keep(struct sampler *s, const struct chain *chain, u32 tid, unsigned int cpu, u64 ticks)
{
	char head[80], *end = put_field(head, "sample pid=", tid);
	struct added_event *sample;

	end = put_field(put_field(end, " period=", s->period), " kernel=", chain->kernel);
	end = stpcpy(end, " stack=");
	/* A record that comes a little late must not put the trace out of order. */
	sample = added_event_new(max(ticks, s->before.ticks), cpu, end - head + chain->len - 1);
	memcpy(mempcpy(sample->message, head, end - head), chain->text + 1, chain->len - 1);
	store_add(&s->source->store, sample);
}

static void on_sample(struct sampler *s, const struct perf_item *item,
		      const struct perf_sample *sample)
{
	const struct process *process = tasks_find(sample->pid);
	bool is_blind = item->ns >= s->blind || item->ns < s->scanned;
	u64 ticks = ticks_at(s, item->ns);
	struct chain chain;

	item->ring->is_busy = false;
	/* A task has no id in the last moments of its exit. */
	if (item->ns < s->source->began.mono_raw || (s32)sample->tid < 0 ||
	    (s->scoped && !scope_has_task(s->scoped, sample->tid)))
		return;
	chain_start(&chain, sample, ticks, &s->module);
	if (!sample->tid && !chain.is_softirq)
		return;
	item->ring->is_busy = true;
	chain_finish(&chain, sample, is_blind ? NULL : process);
	store_lose(&s->source->store, LOST_NAMES, (struct loss){ is_blind, ticks, ticks });
	if (chain.len)
		keep(s, &chain, sample->tid, item->ring->cpu, ticks);
}

static void on_record(struct sampler *s, const struct perf_item *item)
{
	const struct perf_event_header *record = perf_record(item, s->record);
	struct perf_ring *ring = item->ring;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		on_sample(s, item, (const void *)record);
		break;
	case PERF_RECORD_THROTTLE:
		ring->throttled = item->ns;
		break;
	case PERF_RECORD_UNTHROTTLE:
		if (ring->throttled && ring->is_busy)
			store_lose(&s->source->store, LOST_THROTTLED, (struct loss){
				(item->ns - ring->throttled) / s->period,
				ticks_at(s, ring->throttled), ticks_at(s, item->ns),
			});
		ring->throttled = 0;
		break;
	default:
		tasks_update(record, s->now.real - (s->now.mono_raw - item->ns));
	}
	perf_release(item, record);
	s->source->progress++;
}

static int by_time(const void *a, const void *b)
{
	const struct perf_item *x = a, *y = b;

	if (x->ns != y->ns)
		return x->ns < y->ns ? -1 : 1;
	return x->place < y->place ? -1 : x->place > y->place;
}

/* One CPU's records tell of the code that runs on another, so they are merged. */
static size_t collect(struct sampler *s)
{
	long had = s->online;
	size_t count = 0;

	open_cpus(s);
	s->before = s->now;
	s->now = read_clocks();
	s->blind = s->online > had ? 0 : NEVER;
	store_lose(&s->source->store, LOST_CPU,
		   (struct loss){ s->online - had, s->before.ticks, s->now.ticks });

	for (size_t i = 0; i < s->count; i++) {
		struct perf_ring *ring = &s->rings[i];

		if (!ring->page)
			continue;
		perf_collect(ring, s->now.mono_raw, &s->items, &count);
		if (i % RINGS_PER_CPU == CHANGES && perf_was_full(ring))
			s->blind = min(s->blind, ring->latest);
	}
	if (count)
		qsort(s->items, count, sizeof(*s->items), by_time);
	return count;
}

static void scan(struct sampler *s)
{
	tasks_scan();
	s->scanned = clock_ns(CLOCK_MONOTONIC_RAW);
}

/*
 * Reading a program's symbols takes tens of milliseconds, which must not come out of the workload's
 * time. So the thread takes only a small share of a crowded CPU, unless it has fallen behind.
 */
static void pace(struct sampler *s)
{
	bool lags = s->source->is_stopping ||
		    clock_ns(CLOCK_MONOTONIC_RAW) - s->before.mono_raw > LAG_MS * NSEC_PER_MSEC;
	int nice = lags ? PRIO_MIN : CALM_NICE;

	if (nice != s->nice)
		setpriority(PRIO_PROCESS, 0, nice);
	s->nice = nice;
}

static void run_round(struct sampler *s)
{
	size_t count = collect(s);
	bool must_scan = s->blind != NEVER;

	pace(s);
	names_refresh(&s->module);
	for (size_t i = 0; i < count; i++) {
		on_record(s, &s->items[i]);
		if (i % PACE_EVERY == PACE_EVERY - 1)
			pace(s);
	}

	for (size_t i = 0; i < s->count; i += RINGS_PER_CPU) {
		struct perf_ring *rings = &s->rings[i];

		if (!rings->page)
			continue;
		must_scan |= perf_lost(&rings[CHANGES]);
		if (rings[SAMPLES].page) {
			store_lose(&s->source->store, LOST_IN_KERNEL, (struct loss){
				perf_lost(&rings[SAMPLES]), ticks_at(s, rings[SAMPLES].latest),
				read_counter(),
			});
			perf_unthrottle(&rings[SAMPLES], s->period);
		}
		if (perf_has_stopped(&rings[rings[SAMPLES].page ? SAMPLES : CHANGES])) {
			close_cpu(rings);
			s->online--;
		}
	}
	if (must_scan)
		scan(s);
}

static enum errand wait_for_round(struct sampler *s)
{
	struct pollfd polled[s->count + 1];
	size_t count = 0;

	polled[count++] = (struct pollfd){ s->source->wake, POLLIN };
	for (size_t i = 0; i < s->count; i++)
		if (s->rings[i].page)
			polled[count++] = (struct pollfd){ s->rings[i].fd, POLLIN };
	poll(polled, count, ROUND_MS);
	return polled->revents ? source_errand(s->source) : ROUTINE;
}

static void close_all(struct sampler *s)
{
	for (size_t i = 0; i < s->count; i++)
		perf_close(&s->rings[i]);
	recording_close(&s->module);
}

static void *run(void *sampler)
{
	struct sampler *s = sampler;

	/* Its waking preempts nobody. */
	pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){});
	for (unsigned int round = 1; ; round++) {
		enum errand errand = wait_for_round(s);

		run_round(s);
		if (errand == STOP)
			close_all(s);
		source_end_round(s->source, errand, s->now.ticks);
		if (errand == STOP)
			return NULL;
		if (!(round % TASK_ROUNDS))
			tasks_prune();
		if (!(round % FILE_ROUNDS))
			files_prune();
	}
}

/* Returns why sampling is impossible, or NULL. */
static char *open_events(struct sampler *s, const struct options *options)
{
	char *limit = read_file(MAX_RATE_FILE);
	unsigned long most = limit ? strtoul(limit, NULL, 10) : 0;
	int error;

	free(limit);
	if (!most)
		return format("this kernel has no perf events (CONFIG_PERF_EVENTS)");
	if (options->sample > most && options->sample_is_given)
		return format(TOO_OFTEN, most);
	if (options->sample > most)
		note(TOO_OFTEN, most);
	s->period = NSEC_PER_SEC / min(options->sample, most);
	if (is_in_pid_namespace())
		return format("tt is in a pid namespace, where perf events do not have the pids of the trace");
	error = open_cpus(s);
	return error ? format("perf events fail: %s", strerror(error)) : NULL;
}

int sampler_open(struct source *source, const struct options *options, const struct tt_status *status)
{
	struct sampler *s;
	char *problem;

	if (!options->sample)
		return 0;
	s = allocated(calloc(1, sizeof(*s)));
	s->scope = &options->scope;
	if (scope_limits_tasks(s->scope) && !events_has_delays(options))
		s->scoped = source->recording;
	s->count = RINGS_PER_CPU * sysconf(_SC_NPROCESSORS_CONF);
	s->rings = allocated(calloc(s->count, sizeof(*s->rings)));
	s->source = source;
	source->store.overflow = LOST_OVERWRITTEN;
	source->store.room = status->cpus * max(STORE_BYTES, status->events_per_cpu * STORE_PER_SLOT);
	if (recording_open(&s->module))
		return -1;

	s->now = read_clocks();
	problem = open_events(s, options);
	if (problem && options->sample_is_given)
		return fail("--sample: %s", problem);
	if (problem) {
		note("recording without samples: %s", problem);
		close_all(s);
		return 0;
	}
	if (image_lacking)
		note("%s", image_lacking);
	scan(s);
	source_announce(source);
	source->run = run;
	source->data = s;
	return 0;
}
