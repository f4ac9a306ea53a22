// SPDX-License-Identifier: GPL-2.0
/*
 * Write each line of standard input to /proc/timetrace_probes by itself, and print the lines that
 * were accepted. A shell can do the same, but takes far longer over thousands of lines.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define PROBES "/proc/timetrace_probes"

int main(void)
{
	char *line = NULL;
	size_t room = 0;
	ssize_t length;
	int fd;

	fd = open(PROBES, O_WRONLY);
	if (fd < 0)
		err(1, PROBES);
	while ((length = getline(&line, &room, stdin)) > 0) {
		if (write(fd, line, length) == length)
			fputs(line, stdout);
	}
	return 0;
}
