/* SPDX-License-Identifier: GPL-2.0 */
/* The file of -o. It is opened early, to fail early, and changed only when it is written. */
#ifndef TT_OUTPUT_H
#define TT_OUTPUT_H

#include "util.h"

/* "-" is standard output. A new file that is never written is removed again at exit. */
void output_open(const char *path);

/* These return false, with errno set, on failure. */
bool output_write(const char *data, size_t len);
bool output_sync(void);

#endif
