// SPDX-License-Identifier: GPL-2.0
/* Usage: bystander MIB. Hold that much memory in the background, as the OOM killer's choice. */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: bystander MIB");
	if (mmap(NULL, atol(argv[1]) << 20, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED || daemon(0, 0))
		err(1, "cannot hold %s MiB", argv[1]);
	return pause();
}
