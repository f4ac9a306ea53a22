// SPDX-License-Identifier: GPL-2.0
/* insmod that tries once. busybox's tries again with another system call. */
#include <err.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: load_module FILE");
	if (syscall(SYS_finit_module, open(argv[1], O_RDONLY), "", 0))
		err(1, "%s", argv[1]);
	return 0;
}
