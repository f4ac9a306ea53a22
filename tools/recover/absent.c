// SPDX-License-Identifier: GPL-2.0
/* A tt without libkdumpfile has this in place of the other files here. */
#include "verbs.h"

int recover_main(const struct options *options)
{
	return -fail("this tt was built without libkdumpfile, which reads dumps; install libkdumpfile-dev (libkdumpfile-devel on Fedora) and build tt again, but not with -static");
}
