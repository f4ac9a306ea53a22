/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a private, synced file from the kernel. */
#ifndef _TT_OUTPUT_SAVE_H
#define _TT_OUTPUT_SAVE_H

#include <linux/types.h>

/* The longest path of a saved trace, with its NUL. */
#define TT_PATH_MAX	256

/**
 * struct tt_save - a file that is being written
 * @file: what the trace goes into
 * @old: the file whose name @file is to take once it is whole; or NULL
 * @is_durable: the file system is not one that lives in RAM
 */
struct tt_save {
	struct file *file;
	struct file *old;
	bool is_durable;
};

bool tt_path_is_valid(const char *path);
int tt_save_open(struct tt_save *save, const char *path);
int tt_save_write(struct tt_save *save, const char *buf, size_t len);
int tt_save_close(struct tt_save *save, int err);
void tt_save_set_aside(const char *path);
const char *tt_save_reason(int err);

#endif /* _TT_OUTPUT_SAVE_H */
