/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a binary trace record by record. The file may come from anywhere, and be in any state. */
#ifndef TT_BINARY_INPUT_H
#define TT_BINARY_INPUT_H

#include "common/binary.h"
#include "util.h"

/**
 * struct input - a binary trace
 * @name: for messages
 * @fd: the file or pipe
 * @swap: the trace has the other byte order
 * @offset: of the latest record in the file
 * @passed: the offset of the next
 * @next: where the next record starts in @buffer
 * @end: where the bytes in @buffer end
 * @buffer: part of the file
 */
struct input {
	const char *name;
	int fd;
	bool swap;
	u64 offset;
	u64 passed;
	size_t next;
	size_t end;
	u64 buffer[4 * TT_RECORD_MAX / sizeof(u64)];
};

/**
 * struct record - a record, which lasts until the next is read
 * @kind: an &enum tt_record_kind, or 0 if the file has ended
 * @cpu: as in its head
 * @data: its contents, in the file's byte order
 * @size: their size, with their padding
 * @is_cut: the file ends within it, so this is only its start, and unchecked
 */
struct record {
	unsigned int kind;
	unsigned int cpu;
	char *data;
	size_t size;
	bool is_cut;
};

int input_start(struct input *in);
int input_next(struct input *in, struct record *record);

/* Fail, and tell the user what is wrong with the latest record. */
int input_damaged(const struct input *in, const char *what);

/* Put @count numbers of @size bytes into this machine's byte order. They need not be aligned. */
void input_convert(const struct input *in, void *numbers, size_t size, size_t count);

#endif
