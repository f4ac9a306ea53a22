// SPDX-License-Identifier: GPL-2.0
/* "physmem ADDRESS SIZE" prints reserved RAM; "physmem ADDRESS" fills it from standard input. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define MOST	65536

int main(int argc, char **argv)
{
	int fd = open("/dev/mem", O_RDWR);
	char *ram;

	if (argc < 2 || fd < 0)
		err(2, "usage: physmem ADDRESS [SIZE]");
	ram = mmap(NULL, MOST, PROT_READ | PROT_WRITE, MAP_SHARED, fd, strtoull(argv[1], NULL, 0));
	if (ram == MAP_FAILED)
		err(1, "%s", argv[1]);

	if (argc > 2) {
		for (int i = 0; i < atoi(argv[2]) && i < MOST; i++)
			putchar(ram[i]);
	} else {
		for (int i = 0, c; i < MOST && (c = getchar()) != EOF; i++)
			ram[i] = c;
	}
	return 0;
}
