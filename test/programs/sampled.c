// SPDX-License-Identifier: GPL-2.0
/*
 * sampled ROUNDS [MODE]: spend time in known functions. Each round is 30 ms of its own CPU time in
 * main() > outer() > middle() > heavy(), and 10 ms in outer() > light().
 *
 * MODE runs the rounds in a "thread", after a "fork", in the handler of a "signal", or in the
 * function outer() of a library that it names; or it spends them in the "kernel", or the "vdso".
 * "realtime" makes the parent a real-time task instead.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION	__attribute__((noipa))
#define NO_TAIL_CALL()	__asm__ volatile("")

static int rounds;

static long long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

#define FOR_MS(ms)	for (long long end = cpu_ms() + (ms); cpu_ms() < end;)
#define COMPUTE()	({ for (int i = 0; i < 100000; i++) __asm__ volatile(""); })

static FUNCTION void heavy(void)
{
	COMPUTE();
}

static FUNCTION void light(void)
{
	COMPUTE();
}

/* Its array makes it use a frame pointer, which no other function does. */
static FUNCTION void middle(int size)
{
	char array[size];

	__asm__ volatile("" : : "r"(array));
	FOR_MS(30)
		heavy();
}

#ifdef __cplusplus
namespace space {
template <typename T, int N> struct Box {
	FUNCTION void operator()(const char *name, T value)
	{
		middle(N);
		NO_TAIL_CALL();
	}
};
}

#define middle(size)	space::Box<unsigned long, size>()("", 0)
#endif

FUNCTION void outer(int count)
{
	while (count--) {
		middle(40);
		FOR_MS(10)
			light();
	}
}

static FUNCTION void *in_thread(void *unused)
{
	outer(rounds);
	return NULL;
}

static FUNCTION void in_handler(int number)
{
	outer(rounds);
	NO_TAIL_CALL();
}

static FUNCTION void read_zeros(int fd)
{
	static char buffer[1 << 20];

	FOR_MS(40 * rounds)
		if (read(fd, buffer, sizeof(buffer)) < 0)
			abort();
}

static FUNCTION void ask_time(void)
{
	struct timespec now;

	FOR_MS(40 * rounds)
		for (int i = 0; i < 1000; i++)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	struct sched_param priority = { 99 };
	pthread_t thread;

	rounds = atoi(argv[1]);
	if (!strcmp(mode, "thread")) {
		pthread_create(&thread, NULL, in_thread, NULL);
		pthread_join(thread, NULL);
	} else if (!strcmp(mode, "fork") && fork()) {
		wait(NULL);
	} else if (!strcmp(mode, "signal")) {
		signal(SIGUSR1, in_handler);
		raise(SIGUSR1);
	} else if (!strcmp(mode, "kernel")) {
		read_zeros(open("/dev/zero", O_RDONLY));
	} else if (!strcmp(mode, "vdso")) {
		ask_time();
	} else if (!strcmp(mode, "realtime")) {
		return sched_setscheduler(getppid(), SCHED_FIFO, &priority);
#ifdef DYNAMIC
	} else if (*mode == '/') {
		((void (*)(int))dlsym(dlopen(mode, RTLD_NOW), "outer"))(rounds);
#endif
	} else {
		outer(rounds);
	}
	return 0;
}
