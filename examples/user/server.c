// SPDX-License-Identifier: GPL-2.0
/*
 * A small server that keeps the trace of its first slow request. It is its own client.
 *
 *	cc -O2 server.c -o server $(pkg-config --cflags --libs timetrace)
 *	tt record -o slow.tt -- ./server [MILLISECONDS]
 *	ttreport spans slow.tt
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include <timetrace_user.h>

#define REQUESTS	100
#define SYNC_AFTER	(2 << 20)	/* bytes */

static char data[32 << 10];

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* Now and then, one request pays for all those before it. */
static void store(int log, size_t len)
{
	static size_t unsynced;

	tt_begin("store");
	unsynced += len;
	if (write(log, data, len) < 0 || (unsynced >= SYNC_AFTER && fdatasync(log)))
		perror("server.log");
	unsynced %= SYNC_AFTER;
	tt_end();
}

static void serve(int client, int log, double slow_ms)
{
	size_t len;

	tt_record("serving on descriptor %d", client);
	for (int n = 1; read(client, &len, sizeof(len)) == sizeof(len); n++) {
		double start = now_ms();

		tt_begin("request");
		tt_record("request %d has %zu bytes", n, len);
		store(log, len);
		send(client, "", 1, MSG_NOSIGNAL);
		tt_end();
		if (now_ms() - start > slow_ms)
			tt_freeze();
	}
}

static void ask(int server)
{
	size_t len = sizeof(data);
	char reply;

	for (int n = 0; n < REQUESTS; n++)
		if (write(server, &len, sizeof(len)) < 0 || read(server, &reply, 1) < 1)
			return;
}

int main(int argc, char **argv)
{
	int ends[2], log = open("server.log", O_WRONLY | O_CREAT | O_EXCL, 0600);

	if (log < 0 || unlink("server.log") || socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) {
		perror("server.log");
		return 1;
	}
	if (fork()) {
		close(ends[1]);
		serve(ends[0], log, argc > 1 ? atof(argv[1]) : 1);
	} else {
		close(ends[0]);
		ask(ends[1]);
	}
	return 0;
}
