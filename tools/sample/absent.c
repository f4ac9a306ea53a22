// SPDX-License-Identifier: GPL-2.0
/* image.h for a tt without elfutils. */
#include "sample/image.h"

const char *const image_lacking =
	"samples have only the innermost frame of a program, as a file and an offset: this tt was built without elfutils; install libdw-dev (elfutils-devel on Fedora) and build tt again";

struct image *image_load(int fd, int root, const char *path)
{
	return NULL;
}

struct image *image_of_vdso(void)
{
	return NULL;
}

void image_free(struct image *image)
{
}

const struct place *image_place(struct image *image, u64 offset)
{
	return NULL;
}
