/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file of -o. A trace holds kernel addresses, and root writes it, often in
 * a directory that others can write to. So it goes into a new file of mode
 * 0600, which takes the place of any older file only when it is complete, and
 * a symbolic link is refused. Devices, FIFOs and tt's own descriptors are
 * written as they are.
 */
#ifndef TT_OUTPUT_H
#define TT_OUTPUT_H

#include "util.h"

/**
 * struct output - where a trace goes
 * @name: for messages; also the path, unless the output is a descriptor of tt's
 * @fd: what to write to; -1 until the new file has been made
 * @new_path: the new file's own name, until it is renamed to @name
 * @is_renamed: the new file has become @name
 * @is_stdout: nothing else may be written to standard output
 */
struct output {
	const char *name;
	int fd;
	char *new_path;
	bool is_renamed;
	bool is_stdout;
};

/* Check that @path can be written, but change nothing yet. "-" is standard output. */
int output_open(struct output *out, const char *path);

/* On failure these say nothing, and return false with errno set. output_print() commits too. */
bool output_write(struct output *out, const char *data, size_t len);
bool output_commit(struct output *out);
bool output_print(struct output *out, void (*print)(void *data, FILE *stream), void *data);

/* Have the new file take the older one's place already, so that it outlives a killed tt. */
bool output_publish(struct output *out);

/* A new file that was neither published nor committed is removed. */
void output_close(struct output *out);

#endif
