/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An event is its numbers and its *shape*, which is all the rest. Few shapes serve
 * many events, so a report has to look at each shape only once.
 *
 * A shape is a line with tabs between its parts: the producer, the context, and then
 * a hit's name and each FIELD=VALUE, or else a message. A byte stands for each number.
 * scripts/timetrace/readers/binary.py reads it.
 */
#ifndef TT_COLUMNS_SHAPE_H
#define TT_COLUMNS_SHAPE_H

#include "common/decode/decode.h"

#define DECIMAL			"\1"
#define HEX			"\2"
#define THREE_DIGITS		"\3"	/* in no shape, but in other templates */

#define SHAPE_MAX_NUMBERS	(TT_LINE_MAX / 2)

/**
 * struct parts - an event, taken apart
 * @numbers: where its numbers go
 * @count: how many it has
 * @len: the words in @key
 * @key: events with the same key have the same shape
 */
struct parts {
	u64 *numbers;
	size_t count;
	size_t len;
	u64 key[TT_MAX_WORDS + 3];
};

/* Fill in the numbers and a key, without any text. False if only shape_of() can tell the shape. */
bool shape_key(const struct tt_decoder *decoder, const struct tt_event *event, struct parts *parts);

/*
 * Fill in the numbers, and make the shape itself the key, with a NUL. False if the
 * shape is this event's alone, whatever shape_key() has said.
 */
bool shape_of(const struct tt_decoder *decoder, const struct tt_event *event, struct parts *parts);

#endif
