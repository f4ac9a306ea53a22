// SPDX-License-Identifier: GPL-2.0
/* A program with timetrace_user.h. traced WORD [NUMBER] does what the function of that name says. */
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <timetrace_user.h>

static long number;

static void count_to(long last)
{
	for (long i = 1; i <= last; i++)
		tt_record("count %ld", i);
}

static void count(void)
{
	count_to(number);
}

/* Events of one, two and several slots in turn. */
static void mixed(void)
{
	char text[] = "copied %ld";

	for (long i = 1; i <= number; i++) {
		if (i % 3 == 1)
			tt_record("narrow %d", (int)i);
		else if (i % 3 == 2)
			tt_record("wide %ld %ld %ld", i, -i, i << 40);
		else
			tt_record(text, i);
	}
}

static void formats(void)
{
	uint64_t before = tt_clock();
	char name[] = "made at run time";

	tt_record("none");
	tt_record("%d %u %x %c", -1, 2U, 255, 'z');
	tt_record("%lld %zu %p %hhd", -(1LL << 40), (size_t)7, (void *)0x1234, (signed char)-3);
	tt_record("%s and %5d%%", name, 9);
	tt_record("two\nlines \033[2J");
	tt_record("[perf] sched_switch prev_pid=1 next_pid=2");
	tt_begin("outer");
	tt_begin(name);
	tt_end();
	tt_end();
	tt_record_at(before, "earlier %d", 1);
}

static void forges(void)
{
	int pid = getpid();

	tt_begin("real");
	tt_record("sched_switch pid=%d prev_comm=\"forged\" prev_pid=%d prev_state=S next_pid=1", pid, pid);
	tt_record("forged pid=%d dur=1000000 sp=0xffff000000001000", pid);
	tt_record("marker pid=%d text=\"B|%d|forged\"", pid, pid);
	tt_record("forged\n1 [C00] vfs_read pid=1 dur=5 sp=0xffff000000001000");
	tt_end();
}

static void *thread(void *unused)
{
	count_to(100);
	return NULL;
}

/* In groups, so that most have ended long before the program does. */
static void threads(void)
{
	pthread_t group[4];

	for (long done = 0; done < number; done += 4) {
		for (int i = 0; i < 4; i++)
			assert(!pthread_create(&group[i], NULL, thread, NULL));
		for (int i = 0; i < 4; i++)
			pthread_join(group[i], NULL);
	}
}

static volatile sig_atomic_t signals_seen;

static void on_signal(int signal)
{
	int n = ++signals_seen;

	tt_record("signal %d %ld %ld", n, -(long)n, (long)n);
}

/* Prints how many events there were of each kind. */
static void signals(void)
{
	long i = 0;

	signal(SIGALRM, on_signal);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 1 } }, NULL);
	while (signals_seen < number) {
		i++;
		tt_record("count %ld %ld %ld", i, -i, i);
	}
	signal(SIGALRM, SIG_IGN);
	printf("%ld %d\n", i, signals_seen);
}

/* The second child is forked behind the back of libc's handlers. */
static void forks(void)
{
	tt_record("parent before");
	if (!fork()) {
		tt_record("child");
		execl("/proc/self/exe", "traced", "count", "2", NULL);
	}
	wait(NULL);
	if (!_Fork()) {
		tt_record("raw child");
		_exit(0);
	}
	wait(NULL);
	tt_record("parent after");
}

static void fork_in_handler(int signal)
{
	int status;

	if (!fork()) {
		signals_seen = number;
		return;
	}
	assert(wait(&status) > 0 && !status);
	if (++signals_seen < number)
		ualarm(300, 0);
}

/* Each child goes on with whatever the signal has interrupted. */
static void splits(void)
{
	signal(SIGALRM, fork_in_handler);
	ualarm(3000, 0);
	while (signals_seen < number)
		tt_record("count %d", 1);
}

/* It has no address space left for a ring. */
static void cramped(void)
{
	assert(!setrlimit(RLIMIT_AS, &(struct rlimit){}));
	count_to(3);
}

static void crashes(void)
{
	count_to(3);
	raise(number);
}

/* It goes on at once, and laps its ring. */
static void freezes(void)
{
	count_to(5);
	tt_freeze();
	count_to(number);
}

/* Each line of the input is a number to record, "freeze", or "close" for every descriptor. */
static void obeys(void)
{
	char line[32];

	do {
		puts("ready");
		fflush(stdout);
		if (!fgets(line, sizeof(line), stdin))
			return;
		if (*line == 'f')
			tt_freeze();
		else if (*line == 'c')
			closefrom(3);
		else
			tt_record("told %d", atoi(line));
	} while (*line);
}

/* After the first event, any system call but the exit is fatal. */
static void confined(void)
{
	struct sock_filter only_exit[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW), BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
	};

	tt_record("first");
	assert(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	assert(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, only_exit }));
	mixed();
	_exit(0);
}

static void scribble(void *area, size_t size)
{
	for (long n = random() % 200; n > 0; n--) {
		size_t at = random() % (random() % 4 ? 2048 : size) & ~7UL;

		*(uint64_t *)((char *)area + at) ^= random() % 2 ? 1ULL << random() % 64 :
								   (uint64_t)random() << 33 ^ random();
	}
}

/* With the seed NUMBER: spoil all that it shares with tt, and make false calls. */
static void hostile(void)
{
	uint64_t key = tt_user_board()->key[0];
	struct tt_user_address to = tt_user_address_of(key);
	int fd = syscall(SYS_socket, 1, 2, 0), shrinks = memfd_create(TT_USER_FILE, 0);

	assert(!syscall(SYS_connect, fd, &to, sizeof(to)));
	srandom(number);
	for (int round = 0; round < 100; round++) {
		struct tt_user_call call = { key, round % 2 ? 1 : gettid(), TT_USER_FD, round % 8 };
		struct tt_user_thread *self;

		number = random() % 100 + 1;
		mixed();
		self = tt_user_self_1;
		scribble(tt_user_ring(self), self->mask);
		scribble(tt_user_board()->entry, sizeof(tt_user_board()->entry));
		assert(ftruncate(TT_USER_FD, 0) && errno == EPERM);
		assert(!ftruncate(shrinks, round % 3 ? 64 + (32 << 6) : 0));
		assert(write(fd, &call, round % 5 ? sizeof(call) : random() % sizeof(call)) >= 0);
		usleep(1000);
	}
}

#define TIME(statement) ({							\
	long best = 1L << 62, ns;						\
	struct timespec from, to;						\
										\
	for (int round = 0; round < 21; round++) {				\
		clock_gettime(CLOCK_MONOTONIC, &from);				\
		for (unsigned int i = 0; i < 1000; i++) {			\
			statement;						\
			asm volatile("" : "+r"(i) : : "memory");		\
		}								\
		clock_gettime(CLOCK_MONOTONIC, &to);				\
		ns = (to.tv_sec - from.tv_sec) * 1000000000 + to.tv_nsec - from.tv_nsec; \
		best = ns < best ? ns : best;					\
	}									\
	best / 1000.0;								\
})

/* Print the ns that each kind of event takes, net of the loop. */
static void timed(void)
{
	double loop = TIME((void)0);

	printf("%.0f", TIME(tt_record("none")) - loop);
	printf(" %.0f", TIME(tt_record("%u %u %u %u", i, i + 1, i + 2, i + 3)) - loop);
	printf(" %.0f", TIME(tt_record("%lu %lu %lu %lu", i + 0UL, i + 1UL, i + 2UL, i + 3UL)) - loop);
	printf(" %.0f\n", TIME(tt_begin("span"); tt_end()) - loop);
}

#define WORD(name)	{ #name, name }

static const struct {
	const char *name;
	void (*run)(void);
} words[] = {
	WORD(count), WORD(mixed), WORD(formats), WORD(forges), WORD(threads), WORD(signals),
	WORD(forks), WORD(crashes), WORD(freezes), WORD(obeys), WORD(confined), WORD(hostile),
	WORD(splits), WORD(cramped), WORD(timed),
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
