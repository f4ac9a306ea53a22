// SPDX-License-Identifier: GPL-2.0
/*
 * The real record path in user space on x86_64, in real time. The cases take
 * turns over many short rounds, and the median round counts.
 */
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "kernel.h"
#include "timetrace.h"

#define ARCH_SET_GS	0x1001
#define SLOTS		16384
#define PASSES		100000
#define ROUNDS		101
#define FORMAT		"request %u on sock %u: sent %u, tcp flags 0x%x"

/* The usual way to share a ring: a locked increment of its head. */
static struct locked_ring {
	unsigned long head __attribute__((__aligned__(128)));
	struct { u64 ticks; const char *fmt; u32 arg[4]; } slot[SLOTS];
} locked_rings[2];

static __thread struct locked_ring *locked;
static __thread u64 sink;

static __always_inline void record_locked(u32 i)
{
	unsigned long pos = __sync_fetch_and_add(&locked->head, 1) % SLOTS;

	locked->slot[pos] = (typeof(locked->slot[0])) { rdtsc(), FORMAT, { i, i + 1, i + 2, i + 3 } };
}

/* Between events, follow a chain of pointers that wants the cache to itself. */
#define LINKS_PER_PASS	32

static __thread void **link_at;

static __always_inline void chase(void)
{
	void **at = link_at;

	for (int i = 0; i < LINKS_PER_PASS; i++)
		at = *at;
	link_at = at;
}

static void make_chain(size_t bytes)
{
	struct { void *next; char rest[56]; } *lines = aligned_alloc(64, bytes);
	size_t i, count = bytes / sizeof(*lines);

	for (i = 0; i < count; i++)
		lines[i].next = &lines[i];
	for (i = count - 1; i; i--) { /* Sattolo's shuffle gives one cycle */
		size_t j = random() % i;
		void *next = lines[i].next;

		lines[i].next = lines[j].next;
		lines[j].next = next;
	}
	link_at = &lines->next;
}

#define LOOP(name, passes, ...)				\
static noinline int name(void)				\
{							\
	for (u32 i = 0; i < (passes); i++) {		\
		__VA_ARGS__;				\
		asm volatile("" : "+r"(i) : : "memory");\
	}						\
	return passes;					\
}

LOOP(counter, PASSES, WRITE_ONCE(sink, tt_clock()))
LOOP(record, PASSES, tt_record4(FORMAT, i, i + 1, i + 2, i + 3))
LOOP(locked_record, PASSES, record_locked(i))
LOOP(chase_alone, 2 * SLOTS, chase())
LOOP(chase_counter, 2 * SLOTS, chase(), WRITE_ONCE(sink, tt_clock()))
LOOP(chase_record, 2 * SLOTS, chase(); tt_record4(FORMAT, i, i + 1, i + 2, i + 3))

static double now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1e9 + ts.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

/**
 * struct job - three loops for one thread to time
 * @cpu: whose ring it uses
 * @locked: which locked ring
 * @loop: the loops
 * @ns: their results, a pass
 */
struct job {
	unsigned int cpu;
	unsigned int locked;
	int (*loop[3])(void);
	double ns[3];
};

static pthread_barrier_t in_step;

static void become_cpu(unsigned int cpu)
{
	native_cpu = cpu;
	per_cpu(native_preempt_count, cpu) = 1;
	assert(!syscall(SYS_arch_prctl, ARCH_SET_GS, NATIVE_CPU_OFFSET(cpu)));
}

static void *run_job(void *data)
{
	struct job *job = data;
	double ns[3][ROUNDS], start;
	int round, i, passes;

	become_cpu(job->cpu);
	locked = &locked_rings[job->locked];

	for (round = 0; round < ROUNDS; round++) {
		for (i = 0; i < 3; i++) {
			pthread_barrier_wait(&in_step);
			start = now();
			passes = job->loop[i]();
			ns[i][round] = (now() - start) / passes;
		}
	}
	for (i = 0; i < 3; i++) {
		qsort(ns[i], ROUNDS, sizeof(double), compare);
		job->ns[i] = ns[i][ROUNDS / 2];
	}
	return NULL;
}

static void row(const char *name, const struct job *job)
{
	printf("%-36s", name);
	for (int i = 0; i < 3; i++)
		printf(" %8.1f (%4.2fx)", job->ns[i], job->ns[i] / job->ns[0]);
	putchar('\n');
}

static void in_threads(const char *name, unsigned int threads, bool shared)
{
	struct job first = { 0, 0, { counter, record, locked_record } };
	struct job second = { 1, !shared, { counter, record, locked_record } };
	pthread_t thread;

	pthread_barrier_init(&in_step, NULL, threads);
	if (threads > 1)
		assert(!pthread_create(&thread, NULL, run_job, &second));
	run_job(&first);
	if (threads > 1)
		pthread_join(thread, NULL);
	pthread_barrier_destroy(&in_step);
	row(name, &first);
}

static void in_cache(const char *level, long bytes)
{
	struct job job = { 0, 0, { chase_alone, chase_counter, chase_record } };
	char name[64];

	assert(bytes > 0);
	make_chain(bytes / 4 * 3);
	pthread_barrier_init(&in_step, NULL, 1);
	run_job(&job);
	pthread_barrier_destroy(&in_step);
	snprintf(name, sizeof(name), "%ld KiB, 3/4 of %s", bytes / 4 * 3 / 1024, level);
	row(name, &job);
}

int main(void)
{
	native_set_cpus(2);
	become_cpu(0);
	native_boot(2, SLOTS);

	printf("%-36s %16s %16s %16s\n", "ns an event", "counter read", "tt_record4", "locked ring");
	in_threads("one thread", 1, false);
	in_threads("two threads, a locked ring each", 2, false);
	in_threads("two threads, one locked ring", 2, true);
	assert(per_cpu(tt_ring, 1).head == 2UL * ROUNDS * PASSES * sizeof(struct tt_slot));

	printf("\nns for %d dependent loads, over      %16s %16s %16s\n", LINKS_PER_PASS,
	       "alone", "+ counter read", "+ tt_record4");
	in_cache("L1", sysconf(_SC_LEVEL1_DCACHE_SIZE));
	in_cache("L2", sysconf(_SC_LEVEL2_CACHE_SIZE));
	return 0;
}
