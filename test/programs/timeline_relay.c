// SPDX-License-Identifier: GPL-2.0
/*
 * Two processes on two CPUs take turns. A turn leaves one event for each tracer, in a known order,
 * and ends before the next begins, so the true order of all the events is known.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* No process has such an ID, so these calls are ours and do nothing. */
#define FIRST_ID 0x7000000

static void take_turn(int ctl, int turn)
{
	dprintf(ctl, "mark turn %d begins\n", turn);
	getpriority(PRIO_PROCESS, FIRST_ID + turn);	/* for ftrace */
	getpgid(FIRST_ID + turn);			/* for perf */
	dprintf(ctl, "mark turn %d ends\n", turn);
}

int main(int argc, char **argv)
{
	int ctl = open("/proc/timetrace_ctl", O_WRONLY);
	int pipes[2][2], me, status = 0;
	cpu_set_t cpus;
	char baton = 0;

	if (argc != 2)
		errx(2, "usage: timeline_relay TURNS");
	if (ctl < 0 || pipe(pipes[0]) || pipe(pipes[1]))
		err(1, "setting up");

	me = fork() == 0;
	CPU_ZERO(&cpus);
	CPU_SET(me, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_setaffinity");

	for (int turn = me; turn < atoi(argv[1]); turn += 2) {
		if (turn && read(pipes[me][0], &baton, 1) != 1)
			err(1, "read");
		take_turn(ctl, turn);
		if (write(pipes[!me][1], &baton, 1) != 1)
			err(1, "write");
	}
	if (!me)
		wait(&status);
	return status != 0;
}
