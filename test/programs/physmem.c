// SPDX-License-Identifier: GPL-2.0
/* "physmem ADDRESS SIZE" prints reserved RAM; "physmem ADDRESS" fills it from standard input. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
	static char input[1 << 20];
	size_t size = argc > 2 ? atoi(argv[2]) : fread(input, 1, sizeof(input), stdin);
	int fd = open("/dev/mem", O_RDWR);
	char *ram;

	if (argc < 2 || fd < 0)
		err(2, "usage: physmem ADDRESS [SIZE]");
	ram = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, strtoull(argv[1], NULL, 0));
	if (ram == MAP_FAILED)
		err(1, "%s", argv[1]);

	for (size_t i = 0; i < size; i++) {
		if (argc > 2)
			putchar(ram[i]);
		else
			ram[i] = input[i];
	}
	return 0;
}
