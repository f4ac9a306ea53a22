// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: plant [-t] [-r ROUNDS] [-c CHANNEL] 'NAME STEP... : STEP...'...
 *
 * Run a process for each argument, or with -t a thread, and list it in /tmp/tasks. It takes the
 * steps before the colon once, and the others in each round. A step that begins with ! is taken
 * in one round only, which makes that round the slow one. Times are in ms.
 *
 * The channel joins the first task to the others.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SLOW_ROUND	4
#define MAX_TASKS	8
#define MIB		(1 << 20)

struct task {
	char *steps;
	int in, out;
	pthread_t thread;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int rounds = 7, marker;

static long checked(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

#define must(call) checked((long)(call), #call)

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* A jump of the clock counts as @most ms at most. */
static inline __attribute__((always_inline)) void crunch(double ms, double most)
{
	for (double last = now_ms(), now; ms > 0; last = now) {
		for (int i = 0; i < 20000; i++)
			asm volatile("");
		now = now_ms();
		ms -= MIN(now - last, most);
	}
}

/* The work of victims and bystanders. A delay adds to it. */
static __attribute__((noipa)) void compute(double ms)
{
	crunch(ms, 0.5);
}

/* The work of culprits, under a name of its own. It takes that long, whatever else happens. */
static __attribute__((noipa)) void spin(double ms)
{
	crunch(ms, ms);
}

/* The argument is FILE:TEXT. */
static void write_file(const char *argument)
{
	const char *colon = strchr(argument, ':');
	int fd = checked(open(strndupa(argument, colon - argument), O_WRONLY), argument);

	checked(write(fd, colon + 1, strlen(colon + 1)), argument);
	close(fd);
}

static void mark(const char *format)
{
	char text[32];

	must(write(marker, text, sprintf(text, format, getpid())));
}

/* With bytes that take long to compress. */
static void fill(size_t size)
{
	unsigned long *words = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				    -1, 0), x = 1;

	must(words);
	madvise(words, size, MADV_NOHUGEPAGE);		/* fails where there are no huge pages */
	for (size_t i = 0; i < size / sizeof(*words); i++) {
		x = x * 6364136223846793005UL + 1;
		words[i] = x & 0x3030303030303030UL;
	}
}

/* Read a few pages of a file that is not in the page cache, without a system call. */
static void touch(const char *file)
{
	int fd = checked(open(file, O_RDONLY), file);
	volatile char *memory = mmap(NULL, 8 * MIB, PROT_READ, MAP_SHARED, fd, 0);

	must(memory);
	must(madvise((void *)memory, 8 * MIB, MADV_RANDOM));
	for (int i = 4; i < 8; i++)
		memory[i * MIB];
}

static void take_step(const struct task *task, const char *step)
{
	const char *value = strchrnul(step, '=');
	const char *name = strndupa(step, value - step);
	double number = atof(*value ? ++value : value);
	struct sched_param priority = { number };
	unsigned long cpus = 1UL << (int)number % 64;
	int message = number;

	if (!strcmp(name, "begin"))
		mark("B|%d|request");
	else if (!strcmp(name, "end"))
		mark("E|%d");
	else if (!strcmp(name, "compute"))
		compute(number);
	else if (!strcmp(name, "spin"))
		spin(number);
	else if (!strcmp(name, "sleep"))
		usleep(number * 1000);
	else if (!strcmp(name, "send"))
		must(write(task->out, &message, sizeof(message)));
	else if (!strcmp(name, "receive"))
		must(read(task->in, &message, sizeof(message)));
	else if (!strcmp(name, "lock"))
		pthread_mutex_lock(&mutex);
	else if (!strcmp(name, "unlock"))
		pthread_mutex_unlock(&mutex);
	else if (!strcmp(name, "write"))
		write_file(value);
	else if (!strcmp(name, "fill"))
		fill(number * MIB);
	else if (!strcmp(name, "touch"))
		touch(value);
	else if (!strcmp(name, "fifo"))
		must(sched_setscheduler(0, SCHED_FIFO, &priority));
	else if (!strcmp(name, "idle"))
		must(sched_setscheduler(0, SCHED_IDLE, &priority));
	else if (!strcmp(name, "nice"))
		must(setpriority(PRIO_PROCESS, 0, number));
	else if (!strcmp(name, "cpu"))
		must(sched_setaffinity(0, sizeof(cpus), (cpu_set_t *)&cpus));
	else
		errx(2, "there is no step %s", name);
}

static void take_steps(const struct task *task, const char *steps, bool slow)
{
	char *rest = strdupa(steps), *step;

	while ((step = strtok_r(rest, " ", &rest)))
		if (*step != '!' || slow)
			take_step(task, step + (*step == '!'));
}

static void *run(void *argument)
{
	struct task *task = argument;
	char *name = strsep(&task->steps, " "), *each_round = strstr(task->steps, ": ");
	int list = must(open("/tmp/tasks", O_WRONLY | O_APPEND | O_CREAT, 0644));

	prctl(PR_SET_NAME, name);
	dprintf(list, "%s %d %s\n", name, gettid(), name);
	*each_round++ = '\0';
	take_steps(task, task->steps, false);
	for (int round = 0; round < rounds; round++)
		take_steps(task, each_round, round == SLOW_ROUND);
	return NULL;
}

static int connected(int type, const struct sockaddr_in *address)
{
	int fd = must(socket(AF_INET, type, 0));

	must(connect(fd, address, sizeof(*address)));
	return fd;
}

/* A channel is pipe, unix, pty, tcp, or the address of a host that echoes UDP. */
static void open_channel(const char *kind, struct task *first, struct task *other)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int ends[2] = { -1, -1 }, back[2];

	if (!strcmp(kind, "pipe")) {
		must(pipe(ends) | pipe(back));
		*first = (struct task){ .in = back[0], .out = ends[1] };
		*other = (struct task){ .in = ends[0], .out = back[1] };
		return;
	}
	if (!strcmp(kind, "unix")) {
		must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	} else if (!strcmp(kind, "pty")) {
		struct termios raw = {};

		cfmakeraw(&raw);
		must(openpty(&ends[0], &ends[1], NULL, &raw, NULL));
	} else if (!strcmp(kind, "tcp")) {
		int listener = must(socket(AF_INET, SOCK_STREAM, 0));
		socklen_t size = sizeof(address);

		must(bind(listener, &address, size) || listen(listener, 1) ? -1 : 0);
		must(getsockname(listener, &address, &size));
		ends[0] = connected(SOCK_STREAM, &address);
		ends[1] = must(accept(listener, NULL, NULL));
	} else if (inet_aton(kind, &address.sin_addr)) {
		address.sin_port = htons(7);
		ends[0] = connected(SOCK_DGRAM, &address);
	} else {
		errx(2, "there is no channel %s", kind);
	}
	first->in = first->out = ends[0];
	other->in = other->out = ends[1];
}

int main(int argc, char **argv)
{
	struct task tasks[MAX_TASKS], other;
	const char *channel = "pipe";
	bool threads = false;
	int option, count, status;

	while ((option = getopt(argc, argv, "tr:c:")) != -1) {
		if (option == 't')
			threads = true;
		else if (option == 'r')
			rounds = atoi(optarg);
		else if (option == 'c')
			channel = optarg;
		else
			return 2;
	}
	count = argc - optind;
	if (count > MAX_TASKS)
		errx(2, "too many tasks");
	marker = must(open("/proc/timetrace_marker", O_WRONLY));
	open_channel(channel, &tasks[0], &other);

	for (int i = 0; i < count; i++) {
		if (i)
			tasks[i] = other;
		tasks[i].steps = argv[optind + i];
		if (!strstr(tasks[i].steps, " : "))
			errx(2, "%s has no colon", tasks[i].steps);
		if (threads) {
			must(-pthread_create(&tasks[i].thread, NULL, run, &tasks[i]));
		} else if (!must(fork())) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			run(&tasks[i]);
			return 0;
		}
	}
	for (int i = 0; i < count; i++) {
		if (threads)
			pthread_join(tasks[i].thread, NULL);
		else if (wait(&status) < 0 || status)
			errx(1, "a task has failed");
	}
	return 0;
}
