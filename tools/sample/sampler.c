// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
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
#define CLOCK_TRIES	3
#define PATIENCE_S	20		/* with a thread that is stuck, as on a dead server */
#define STORE_BYTES	(8 << 20)	/* for each CPU, at least */
#define STORE_PER_SLOT	4
#define MAX_RATE_FILE	"/proc/sys/kernel/perf_event_max_sample_rate"
#define TOO_OFTEN	"kernel.perf_event_max_sample_rate allows only %lu samples a second"
#define FIRST_PID_NS	0xeffffffc	/* the inode of the initial pid namespace */
#define NEVER		(~0ULL)

/* The counter, CLOCK_MONOTONIC_RAW and CLOCK_REALTIME at one moment. */
struct moment {
	u64 ticks, ns, real;
};

/* A CPU's two rings. They are apart so that a flood of samples costs no record of a mapping. */
enum { CHANGES, SAMPLES, RINGS_PER_CPU };

/**
 * struct sampler - the sampler. Once it has started, only its thread uses the members up to @store.
 * @period: between samples, in ns
 * @scope: says which CPUs are sampled
 * @scoped: the recording whose tasks alone are sampled, or NULL
 * @module: for naming the kernel's addresses
 * @rings: for each possible CPU
 * @count: entries in @rings
 * @online: how many CPUs have their rings open
 * @before: when the round before began
 * @now: when this one did
 * @began: older samples are from before the recording, in ns
 * @blind: samples from this time in ns on may have been in code of which tt has not heard
 * @scanned: nor does tt know the code of those before this time
 * @nice: the thread's
 * @items: the records of this round
 * @record: room for one that wraps round its buffer
 * @store: the samples
 * @wake: an eventfd that starts a round
 * @done: posted after a round that @wake started
 * @horizon: for sampler_horizon()
 * @progress: counts the records that the thread has dealt with
 * @is_stopping: the next round that @wake starts is the last
 * @is_stuck: the thread has been given up
 */
struct sampler {
	u64 period;
	const struct scope_options *scope;
	const struct recording *scoped;
	struct recording module;
	struct perf_ring *rings;
	size_t count;
	long online;
	struct moment before;
	struct moment now;
	u64 began;
	u64 blind;
	u64 scanned;
	int nice;
	struct perf_item *items;
	u64 record[PERF_RECORD_ROOM / sizeof(u64)];
	struct store store;
	int wake;
	sem_t done;
	atomic_ullong horizon;
	atomic_ulong progress;
	atomic_bool is_stopping;
	bool is_stuck;
};

static u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* A reading can be slow or be interrupted, so this takes the quickest of several. */
static struct moment read_clocks(void)
{
	struct moment best = {};
	u64 tightest = NEVER;

	for (int i = 0; i < CLOCK_TRIES; i++) {
		u64 before = read_counter(), ns = clock_ns(CLOCK_MONOTONIC_RAW);
		u64 real = clock_ns(CLOCK_REALTIME), width = read_counter() - before;

		/* The first clock was read in the middle of the first half. */
		if (width < tightest) {
			tightest = width;
			best = (struct moment){ before + width / 4, ns, real };
		}
	}
	return best;
}

/* perf cannot stamp a record with the counter, but a round is short enough to interpolate. */
static u64 ticks_at(const struct sampler *s, u64 ns)
{
	double ticks = (s64)(s->now.ticks - s->before.ticks);
	double rate = ticks / (s->now.ns - s->before.ns ?: 1);

	return s->before.ticks + (s64)((s64)(ns - s->before.ns) * rate);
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
	struct sample *sample;
	size_t len;

	end = put_field(put_field(end, " period=", s->period), " kernel=", chain->kernel);
	end = stpcpy(end, " stack=");
	len = end - head + chain->len - 1;
	sample = allocated(malloc(sizeof(*sample) + len + 1));
	/* A record that comes a little late must not put the trace out of order. */
	*sample = (struct sample){ NULL, max(ticks, s->before.ticks), cpu, len };
	end = mempcpy(mempcpy(sample->message, head, end - head), chain->text + 1, chain->len - 1);
	*end = '\0';
	store_add(&s->store, sample);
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
	if (item->ns < s->began || (s32)sample->tid < 0 ||
	    (s->scoped && !scope_has_task(s->scoped, sample->tid)))
		return;
	chain_start(&chain, sample, ticks, &s->module);
	if (!sample->tid && !chain.is_softirq)
		return;
	item->ring->is_busy = true;
	chain_finish(&chain, sample, is_blind ? NULL : process);
	store_lose(&s->store, LOST_NAMES, (struct loss){ is_blind, ticks, ticks });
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
			store_lose(&s->store, LOST_THROTTLED, (struct loss){
				(item->ns - ring->throttled) / s->period,
				ticks_at(s, ring->throttled), ticks_at(s, item->ns),
			});
		ring->throttled = 0;
		break;
	default:
		tasks_update(record, s->now.real - (s->now.ns - item->ns));
	}
	perf_release(item, record);
	s->progress++;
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
	store_lose(&s->store, LOST_CPU,
		   (struct loss){ s->online - had, s->before.ticks, s->now.ticks });

	for (size_t i = 0; i < s->count; i++) {
		struct perf_ring *ring = &s->rings[i];

		if (!ring->page)
			continue;
		perf_collect(ring, s->now.ns, &s->items, &count);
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
	bool lags = s->is_stopping || clock_ns(CLOCK_MONOTONIC_RAW) - s->before.ns > LAG_MS * 1000000ULL;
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
			store_lose(&s->store, LOST_IN_KERNEL, (struct loss){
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
	s->horizon = s->now.ticks;
	if (must_scan)
		scan(s);
}

/* Returns true if the main thread has asked for the round. */
static bool wait_for_round(struct sampler *s)
{
	struct pollfd polled[s->count + 1];
	size_t count = 0;
	eventfd_t asked;

	polled[count++] = (struct pollfd){ s->wake, POLLIN };
	for (size_t i = 0; i < s->count; i++)
		if (s->rings[i].page)
			polled[count++] = (struct pollfd){ s->rings[i].fd, POLLIN };
	poll(polled, count, ROUND_MS);
	return polled->revents && !eventfd_read(s->wake, &asked);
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
		bool asked = wait_for_round(s), is_last = asked && s->is_stopping;

		run_round(s);
		if (is_last) {
			close_all(s);
			s->horizon = NEVER;
		}
		if (asked)
			sem_post(&s->done);
		if (is_last)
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
	struct stat space;
	int error;

	free(limit);
	if (!most)
		return format("this kernel has no perf events (CONFIG_PERF_EVENTS)");
	if (options->sample > most && options->sample_is_given)
		return format(TOO_OFTEN, most);
	if (options->sample > most)
		note(TOO_OFTEN, most);
	s->period = NSEC_PER_SEC / min(options->sample, most);
	if (!stat("/proc/self/ns/pid", &space) && space.st_ino != FIRST_PID_NS)
		return format("tt is in a pid namespace, where perf events do not have the pids of the trace");
	error = open_cpus(s);
	return error ? format("perf events fail: %s", strerror(error)) : NULL;
}

int sampler_open(struct sampler **sampler, const struct options *options,
		 const struct tt_status *status, const struct recording *recording)
{
	struct sampler *s;
	char *problem;

	if (!options->sample)
		return 0;
	s = allocated(calloc(1, sizeof(*s)));
	s->scope = &options->scope;
	if (scope_limits_tasks(s->scope) && !events_has_delays(options))
		s->scoped = recording;
	s->count = RINGS_PER_CPU * sysconf(_SC_NPROCESSORS_CONF);
	s->rings = allocated(calloc(s->count, sizeof(*s->rings)));
	s->store.room = status->cpus * max(STORE_BYTES, status->events_per_cpu * STORE_PER_SLOT);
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
	*sampler = s;
	return 0;
}

int sampler_start(struct sampler *s)
{
	pthread_t thread;

	if (!s)
		return 0;
	/* A thread's own arena would grow by a system call for each page. */
	mallopt(M_ARENA_MAX, 1);
	s->began = clock_ns(CLOCK_MONOTONIC_RAW);
	sem_init(&s->done, 0, 0);
	s->wake = eventfd(0, EFD_CLOEXEC);
	if (s->wake < 0)
		return fail("cannot start a thread: %m");
	if (thread_start(&thread, run, s))
		return -1;
	pthread_detach(thread);
	return 0;
}

void sampler_flush(struct sampler *s, bool stop)
{
	if (!s || s->is_stopping || s->is_stuck)
		return;
	s->is_stopping = stop;
	eventfd_write(s->wake, 1);
	do {
		struct timespec limit = { time(NULL) + PATIENCE_S };
		unsigned long before = s->progress;

		if (!TEMP_FAILURE_RETRY(sem_timedwait(&s->done, &limit)))
			return;
		s->is_stuck = s->progress == before;
	} while (!s->is_stuck);
}

u64 sampler_horizon(struct sampler *s)
{
	return s ? s->horizon : NEVER;
}

struct sample *sampler_take(struct sampler *s, u64 since, u64 until)
{
	return s ? store_take(&s->store, since, until) : NULL;
}

void sampler_gaps(struct sampler *s, u64 since, u64 until, char **gaps)
{
	if (!s)
		return;
	store_gaps(&s->store, since, until, gaps);
	if (s->is_stuck)
		extend(gaps, "the last samples are missing, because tt was stuck in reading a program's file\n");
}
