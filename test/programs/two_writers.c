// SPDX-License-Identifier: GPL-2.0
/* Be refused, let another process be refused, and only then read the status twice. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CTL "/proc/timetrace_ctl"

static void show_status(void)
{
	char text[4096];
	ssize_t len = read(open(CTL, O_RDONLY), text, sizeof(text));

	if (len < 0 || write(STDOUT_FILENO, text, len) != len)
		err(1, CTL);
}

int main(void)
{
	if (dprintf(open(CTL, O_WRONLY), "mine\n") >= 0 || !system("echo theirs >" CTL))
		errx(1, "a bad command was taken");
	show_status();
	show_status();
	return 0;
}
