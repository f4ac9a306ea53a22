// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "user/memfd.h"

#define MAX_SIZE	(sizeof(struct tt_user_ring) + TT_MAX_SLOTS * sizeof(struct tt_slot))

static bool has_our_name(const char *link)
{
	char name[sizeof(MEMFD_PATH)];

	return readlink(link, name, sizeof(name)) == strlen(MEMFD_PATH) &&
	       !memcmp(name, MEMFD_PATH, strlen(MEMFD_PATH));
}

/* This asks no file system, whose server could be the program. Huge pages have another device. */
static bool is_memfd(int fd)
{
	static struct stat own;
	struct statx status;

	if (!own.st_dev) {
		int example = memfd_create("", MFD_CLOEXEC);

		fstat(example, &own);
		close(example);
	}
	return !statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) &&
	       makedev(status.stx_dev_major, status.stx_dev_minor) == own.st_dev;
}

/*
 * The program can put a device or a FIFO behind @link at any moment, and to open one has effects. So
 * the file is held without being opened, and checked first. O_NONBLOCK is for a lease.
 */
static int open_memfd(const char *link)
{
	int held = has_our_name(link) ? open(link, O_PATH | O_CLOEXEC) : -1, fd = -1;
	char own[40];

	if (held < 0)
		return -1;
	sprintf(own, "/proc/self/fd/%d", held);
	if (is_memfd(held) && has_our_name(own))
		fd = open(own, O_RDWR | O_CLOEXEC | O_NONBLOCK);
	close(held);
	return fd;
}

bool memfd_map(struct memfd *m, const char *fmt, ...)
{
	char *link = FORMATTED(fmt);
	int fd = open_memfd(link), seals = fd < 0 ? -1 : fcntl(fd, F_GET_SEALS);
	struct stat status;
	void *at = MAP_FAILED;

	if (seals >= 0 && seals & F_SEAL_SHRINK && !fstat(fd, &status) && (size_t)status.st_size <= MAX_SIZE)
		at = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (fd >= 0)
		close(fd);
	free(link);
	*m = at == MAP_FAILED ? (struct memfd){} : (struct memfd){ at, status.st_size, status.st_ino };
	return m->at;
}

void memfd_unmap(struct memfd *m)
{
	if (m->at)
		munmap(m->at, m->size);
	m->at = NULL;
}
