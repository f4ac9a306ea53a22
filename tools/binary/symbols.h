/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The symbols that a binary trace has told since it last said to forget them. An
 * event waits in the queue for a while, and holds on to those of its own record.
 */
#ifndef TT_BINARY_SYMBOLS_H
#define TT_BINARY_SYMBOLS_H

#include "addresses.h"
#include "common/decode/note.h"

/* @tree is for tsearch(3). */
struct told_symbols {
	size_t users;
	void *tree;
};

/* An empty set with one user. */
struct told_symbols *told_create(void);
struct told_symbols *told_get(struct told_symbols *told);
void told_put(struct told_symbols *told);

void told_add(struct told_symbols *told, const struct tt_note *note);

/* The symbol that held @address at the time @ticks, or NULL. */
const struct kallsym *told_find(const struct told_symbols *told, u64 address, u64 ticks);

#endif
