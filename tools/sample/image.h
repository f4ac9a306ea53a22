/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a program or a library says about its code: the names of its functions, and how to find
 * their callers. Any user may have made the file. It is read at once, and neither mapped nor kept
 * open, so that nobody can truncate it under tt, and its file system can be unmounted.
 */
#ifndef TT_SAMPLE_IMAGE_H
#define TT_SAMPLE_IMAGE_H

#include "util.h"

struct image;

/**
 * struct rule - how to get one of the caller's registers; see sample/arch.h for their numbers
 * @reg: that register
 * @base: start with the value of this one
 * @loads: then so often add an offset, and load the word from that address
 * @offset: those offsets; the one behind the last that is used is added at the end
 */
struct rule {
	u8 reg;
	u8 base;
	u8 loads;
	s32 offset[3];
};

/**
 * struct place - one instruction
 * @name: of its function, as names_clean() makes it; or NULL
 * @is_signal: it returns from a signal's handler, so its "caller" was interrupted
 * @count: entries in @rules; 0 if the caller cannot be found
 * @rules: first that for %USER_CFA; none for a register that keeps its value
 */
struct place {
	const char *name;
	bool is_signal;
	u8 count;
	struct rule rules[];
};

/* What this tt cannot do with images, and why; or NULL. */
extern const char *const image_lacking;

/* The file @fd, which is @path under the folder @root; or NULL if it is of no use. */
struct image *image_load(int fd, int root, const char *path);
struct image *image_of_vdso(void);
void image_free(struct image *image);

/* The instruction at @offset in the file. It lasts until the next call for any image. */
const struct place *image_place(struct image *image, u64 offset);

#endif
