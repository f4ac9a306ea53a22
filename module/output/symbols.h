/* SPDX-License-Identifier: GPL-2.0 */
/* The addresses in the events of a binary trace. See symbols.c. */
#ifndef _TT_OUTPUT_SYMBOLS_H
#define _TT_OUTPUT_SYMBOLS_H

#include <linux/kallsyms.h>

#include "common/decode/note.h"

#define TT_SYMBOLS_BITS	12

/**
 * struct tt_symbols - what a binary trace has been told of addresses; it starts as zeros
 * @stale: that may no longer be true; anybody may set this
 * @any: it has been told something since it last forgot
 * @told: addresses that need no record, each in the place that its hash picks
 * @name: room for a name
 * @note: room for a record
 */
struct tt_symbols {
	unsigned int stale;
	bool any;
	u64 told[1 << TT_SYMBOLS_BITS];
	char name[KSYM_SYMBOL_LEN];
	char note[TT_NOTE_MAX] __aligned(sizeof(u64));
};

bool tt_entry_has_addresses(const struct tt_entry *entry);

/*
 * Put the next record that must come before @event into @symbols->note, and return
 * its size; 0 if there is none. *@next is how far that has got, and starts as 0.
 */
size_t tt_symbols_next(struct tt_symbols *symbols, const struct tt_event *event, unsigned int *next);

/* Replace each pointer that would print as a hash with that hash. */
void tt_hash_pointers(struct tt_event *event);

#endif /* _TT_OUTPUT_SYMBOLS_H */
