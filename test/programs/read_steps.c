// SPDX-License-Identifier: GPL-2.0
/*
 * read_steps STEP...: on standard input, read STEP bytes, or seek back if STEP is negative.
 * The text goes to standard output, and each result to standard error: a count, or -errno.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static char buffer[1 << 20];

	for (int i = 1; i < argc; i++) {
		long step = atol(argv[i]), result;

		if (step > (long)sizeof(buffer))
			return 1;
		if (step < 0)
			result = lseek(STDIN_FILENO, step, SEEK_CUR) < 0 ? -1 : 0;
		else
			result = read(STDIN_FILENO, buffer, step);
		fprintf(stderr, "%ld\n", result < 0 ? -errno : result);
		if (result > 0)
			fwrite(buffer, 1, result, stdout);
	}
	return 0;
}
