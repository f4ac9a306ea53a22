// SPDX-License-Identifier: GPL-2.0
/*
 * time_calls syscall|switch prints the ns for one getppid(), or for one switch of
 * a pipe ping-pong; time_calls write FILE, for a write of a short marker. The best
 * round counts. SCHED_FIFO gives one waking a switch.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PASSES	100
#define ROUNDS	30
#define MARKER	"B|1234|request"

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void relay(int from, int to)
{
	char byte;

	if (read(from, &byte, 1) != 1 || write(to, &byte, 1) != 1)
		err(1, "pipe");
}

int main(int argc, char **argv)
{
	int there[2], back[2], switching = argc > 1 && !strcmp(argv[1], "switch");
	int file = argc > 2 ? open(argv[2], O_WRONLY) : 0;
	long best = 1L << 62, took;
	pid_t partner = 0;

	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) || pipe(there) ||
	    pipe(back) || write(back[1], "", 1) != 1)
		err(1, "set-up");
	if (switching)
		partner = fork();
	while (switching && !partner)
		relay(there[0], back[1]);

	for (int round = 0; round < ROUNDS; round++) {
		took = -now();
		for (int i = 0; i < PASSES; i++) {
			if (switching)
				relay(back[0], there[1]);
			else if (!file)
				getppid();
			else if (write(file, MARKER, strlen(MARKER)) < 0)
				err(1, "%s", argv[2]);
		}
		took += now();
		best = took < best ? took : best;
	}
	if (partner > 0)
		kill(partner, SIGKILL);
	printf("%ld\n", (best + PASSES / 2) / PASSES / (1 + switching));
	return 0;
}
