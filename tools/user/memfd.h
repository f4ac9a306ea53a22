/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Mapping a program's board or ring. tt gets it through /proc, so the kernel lets tt have only what
 * it could read with a debugger, and a program hands nothing to whoever poses as tt.
 */
#ifndef TT_USER_MEMFD_H
#define TT_USER_MEMFD_H

#include <sys/types.h>

#include "user/protocol.h"
#include "util.h"

#define MEMFD_PATH	"/memfd:" TT_USER_FILE " (deleted)"

struct memfd {
	void *at;
	size_t size;
	ino_t inode;
};

/* Map the file that a link in /proc leads to. False unless it is such a memfd, and cannot shrink. */
__printf(2, 3) bool memfd_map(struct memfd *m, const char *fmt, ...);
void memfd_unmap(struct memfd *m);

#endif
