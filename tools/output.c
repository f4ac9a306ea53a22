// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"

static int fd = STDOUT_FILENO;
static const char *new_file;	/* which we made, and has nothing in it yet */
static bool has_old_contents;

static void remove_if_unused(void)
{
	if (new_file)
		unlink(new_file);
}

void output_open(const char *path)
{
	struct stat st;

	if (!strcmp(path, "-"))
		return;
	/* A trace holds kernel addresses. */
	fd = open(path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0600);
	if (fd >= 0) {
		new_file = path;
		atexit(remove_if_unused);
		return;
	}
	if (errno == EEXIST)
		fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &st))
		die("cannot write to %s: %m", path);
	has_old_contents = S_ISREG(st.st_mode);
}

bool output_write(const char *data, size_t len)
{
	if (has_old_contents && ftruncate(fd, 0))
		return false;
	has_old_contents = false;
	if (!write_all(fd, data, len))
		return false;
	new_file = NULL;
	return true;
}

bool output_sync(void)
{
	/* A pipe or a terminal has nothing to sync. */
	return !fsync(fd) || errno == EINVAL;
}
