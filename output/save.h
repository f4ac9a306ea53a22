/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a private, synced file from the kernel. */
#ifndef _TT_OUTPUT_SAVE_H
#define _TT_OUTPUT_SAVE_H

#include <linux/types.h>

/* The longest path of a saved trace, with its NUL. */
#define TT_PATH_MAX	256

struct file;

bool tt_path_is_valid(const char *path);
struct file *tt_save_open(const char *path);
int tt_save_write(struct file *file, const char *buf, size_t len);
int tt_save_close(struct file *file, int err);
const char *tt_save_reason(int err);

#endif /* _TT_OUTPUT_SAVE_H */
