/* SPDX-License-Identifier: GPL-2.0 */
/* The calls of some time, with a histogram for each function, or for each key of --by in each. */
#ifndef TT_HIST_TABLE_H
#define TT_HIST_TABLE_H

#include "hist/histogram.h"

/*
 * The first so many keys get a row, and keep it. The calls of any later key go to one more row
 * for their function. So a row that has a key has all of that key's calls.
 */
#define MAX_KEYS	1024

#define TABLE_BUCKETS	4096
#define COMM_SIZE	16

/* What a row's calls have in common, besides their function. */
enum by { BY_FUNCTION, BY_COMM, BY_PID, BY_CPU, BY_INTERRUPT, BY_NO_ROOM };

/**
 * struct key - which row a call belongs to
 * @type: the type of its function's hits
 * @by: which of the next two counts, if any
 * @number: a pid or a CPU
 * @comm: a task's name, padded with NULs
 */
struct key {
	u32 type;
	enum by by;
	union {
		u32 number;
		char comm[COMM_SIZE];
	};
};

/**
 * struct table_row - one histogram
 * @key: of its calls
 * @next: the next row in its bucket
 * @function: the name of its calls
 * @comm: the name that the task of its latest call had, if that was recorded
 * @histogram: their durations
 */
struct table_row {
	struct key key;
	struct table_row *next;
	const char *function;
	char comm[COMM_SIZE + 1];
	struct histogram histogram;
};

/**
 * struct table - the table; it starts as zeros
 * @rows: all of them
 * @count: entries in @rows
 * @keys: how many count towards %MAX_KEYS
 * @buckets: the rows by the hash of their keys
 */
struct table {
	struct table_row **rows;
	size_t count;
	size_t keys;
	struct table_row *buckets[TABLE_BUCKETS];
};

/* The row for a call with this key. @function must last as long as the row. */
struct table_row *table_row(struct table *t, const struct key *key, const char *function);

/* By function, and then by CPU, or else with the most calls first. */
void table_sort(struct table *t);
void table_clear(struct table *t);

#endif
