// SPDX-License-Identifier: GPL-2.0
/* Open a file, read it to the end and close it; print the ns and the bytes that it took. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static long long now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000LL + ts.tv_nsec;
}

int main(int argc, char **argv)
{
	static char buf[128 * 1024]; /* as cat has it */
	long long start, bytes = 0;
	ssize_t len;
	int fd;

	if (argc != 2)
		errx(2, "usage: time_read FILE");
	memset(buf, 1, sizeof(buf));

	start = now();
	fd = open(argv[1], O_RDONLY);
	if (fd < 0)
		err(1, "%s", argv[1]);
	while ((len = read(fd, buf, sizeof(buf))) > 0)
		bytes += len;
	if (len < 0)
		err(1, "%s", argv[1]);
	close(fd);
	printf("%lld %lld\n", now() - start, bytes);
	return 0;
}
