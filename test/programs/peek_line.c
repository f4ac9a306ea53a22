// SPDX-License-Identifier: GPL-2.0
/* Print N lines of standard input and seek back over the rest, as GNU head does. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int lines = argc == 2 ? atoi(argv[1]) : 1;
	ssize_t len = 0, i = 0;
	char buf[8192];

	while (lines && (len = read(0, buf, sizeof(buf))) > 0)
		for (i = 0; lines && i < len; i++)
			lines -= putchar(buf[i]) == '\n';
	if (len < 0 || (i < len && lseek(0, i - len, SEEK_CUR) < 0))
		err(1, "standard input");
	return 0;
}
