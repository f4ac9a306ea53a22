// SPDX-License-Identifier: GPL-2.0
/* Usage: hist_driver BY SECONDS. What tt hist makes of the binary trace on standard input. */
#include <unistd.h>

#include "hist/tally.h"

int main(int argc, char **argv)
{
	struct tally *t = tally_create(atoi(argv[1]), atof(argv[2]));
	int err = binary_read(STDIN_FILENO, "the stream", &t->sink);

	tally_finish(t);
	return -err;
}
