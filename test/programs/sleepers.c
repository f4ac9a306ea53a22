// SPDX-License-Identifier: GPL-2.0
/* sleepers N: have N threads asleep in read() on one pipe at once, and then wake them all. */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static int ends[2];
static pthread_barrier_t all_started;

static void *sleep_in_read(void *unused)
{
	char byte;

	pthread_barrier_wait(&all_started);
	return (void *)read(ends[0], &byte, 1);
}

int main(int argc, char **argv)
{
	int count = atoi(argv[1]);
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	if (!threads || pipe(ends) || pthread_barrier_init(&all_started, NULL, count + 1))
		err(1, "set-up");
	for (int i = 0; i < count; i++)
		if (pthread_create(&threads[i], &small, sleep_in_read, NULL))
			errx(1, "cannot start thread %d", i);
	pthread_barrier_wait(&all_started);
	sleep(2);
	close(ends[1]);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
