// SPDX-License-Identifier: GPL-2.0
/*
 * A program to put probes on. probed WORD [NUMBER] does what the function of that name
 * says, and fails if any result is not what it would be without the probes.
 */
#include <assert.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PROBED	__attribute__((noipa))
#define KEEP(x)	({ long kept = (x); asm volatile("" : "+r"(kept)); kept; })

struct item {
	long id;
	const char *name;
};

int a_variable;
static jmp_buf out;
static long number;

PROBED int work(int n, const char *text, const struct item *item)
{
	return 2 * n;
}

PROBED long work_more(long n)
{
	return KEEP(work(n, "more", NULL)) + 1;
}

/* The last text is in a page that nothing has touched, and the last item is the kernel's. */
static void calls(void)
{
	const char *untouched = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open("/tmp/text", O_RDONLY), 0);

	assert(work(-1, "odd", &(struct item){ 7, "seven" }) == -2);
	assert(work_more(0) == 1);
	assert(work(1, untouched, (void *)-4096L) == 2);
	assert(!getenv("unset"));
}

/* For each number on the input: a call, and whether the function has a breakpoint. */
static void serve(void)
{
	char line[32];

	while (fgets(line, sizeof(line), stdin)) {
		printf("%d", work(atoi(line), "served", NULL));
		printf(" %lx\n", ((long *)work)[0] ^ ((long *)work)[1]);
		fflush(stdout);
	}
}

PROBED long descend(long depth, void (*at_bottom)(void))
{
	if (depth)
		return KEEP(descend(depth - 1, at_bottom)) + 1;
	if (at_bottom)
		at_bottom();
	return 0;
}

static void deep(void)
{
	assert(descend(number, NULL) == number);
}

static void jump_out(void)
{
	longjmp(out, 1);
}

PROBED long catch_jumps(void)
{
	for (volatile long i = 0; i < number; i++)
		if (!setjmp(out))
			descend(2, jump_out);
	return descend(1, NULL);
}

static void jumps(void)
{
	assert(catch_jumps() == 1);
}

static void on_signal(int signal)
{
	assert(descend(1, NULL) == 1);
}

static void send_signal(void)
{
	raise(SIGUSR1);
}

/* The signal's stack lies above the calls that it interrupts. */
static void signals(void)
{
	char stack[1 << 17];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK }, NULL);
	assert(descend(2, send_signal) == 2);
}

static void split(void)
{
	number = fork();
}

static void forks(void)
{
	int status;

	assert(descend(1, split) == 1);
	assert(!number || (wait(&status) == number && !status));
}

PROBED long leaf(long a, long b)
{
	for (int i = 0; i < 100; i++)
		a = KEEP(a + b);
	return a;
}

PROBED void nest(void)
{
	for (long i = 0; i < number; i++)
		leaf(i, (long)"a short text");
}

/* Print the ns of the best call of nest(). */
static void timed(void)
{
	struct timespec from, to;
	long best = 1L << 62, ns;

	for (int round = 0; round < 21; round++) {
		clock_gettime(CLOCK_MONOTONIC, &from);
		nest();
		clock_gettime(CLOCK_MONOTONIC, &to);
		ns = (to.tv_sec - from.tv_sec) * 1000000000 + to.tv_nsec - from.tv_nsec;
		best = ns < best ? ns : best;
	}
	printf("%ld\n", best);
}

#define WORD(name)	{ #name, name }

static const struct {
	const char *name;
	void (*run)(void);
} words[] = {
	WORD(calls), WORD(serve), WORD(deep), WORD(jumps), WORD(signals), WORD(forks),
	WORD(timed),
};

int main(int argc, char **argv)
{
	number = argc > 2 ? atol(argv[2]) : 0;
	for (size_t i = 0; argc > 1 && i < sizeof(words) / sizeof(*words); i++) {
		if (!strcmp(argv[1], words[i].name)) {
			words[i].run();
			return 0;
		}
	}
	return 2;
}
