/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the very file that a process has mapped, though it may be in a container, or be gone. */
#ifndef TT_SAMPLE_FILES_H
#define TT_SAMPLE_FILES_H

#include <sys/stat.h>

#include "sample/image.h"

/**
 * struct backing - what the kernel has said of a mapped file
 * @users: the mappings that point here
 * @device: of its file system
 * @inode: 0 if it is no file
 * @mapped: when, in ns by CLOCK_REALTIME
 * @label: its base name, as names_clean() makes it; NULL until backing_find()
 * @file: NULL if it has not been found
 * @image: NULL if that is of no use either
 * @path: as the process saw it
 */
struct backing {
	size_t users;
	dev_t device;
	u64 inode;
	u64 mapped;
	char *label;
	struct file *file;
	struct image *image;
	char path[];
};

/*
 * Open a regular file to read it, without leaving the folder @root, or with -1 from anywhere. It
 * must be the file of @backing, unless that is NULL. Returns -1 if not, and never opens a device.
 */
int file_open(int root, const char *path, struct stat *status, const struct backing *backing);

/* A new one, with one user. */
struct backing *backing_create(const char *path, dev_t device, u64 inode, u64 mapped);
void backing_put(struct backing *backing);

/* Look for the file that @pids[0] has at @start. The other @pids are its ancestors. */
void backing_find(struct backing *backing, u64 start, const pid_t *pids, size_t count);

/* Forget the files that nobody has had mapped since the call before. */
void files_prune(void);

#endif
