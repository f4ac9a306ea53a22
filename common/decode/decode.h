/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The decoder: one event, with the schema, becomes one line of text.
 *
 * The files in this folder compile in user space too, over tools/include. They
 * do not allocate, lock or sleep, so they also work in a panic. A damaged event or
 * entry gives a wrong line or "<damaged event>", but never a bad access. That
 * needs the schema's @end to be zero, which whoever copies a schema must ensure.
 */
#ifndef _TT_DECODE_DECODE_H
#define _TT_DECODE_DECODE_H

#include "common/schema.h"

/* The longest line of a trace, with its newline. */
#define TT_LINE_MAX	4096

/**
 * struct tt_decoder - what the decoder needs from the place where it runs
 * @schema: the schema of the module that recorded the events
 * @pointer: as snprintf(), for a @fmt that is a single %p, %px, %pK, %pe, %pS,
 *	%ps or %pB. Only the traced kernel knows how to hash or to name an address.
 */
struct tt_decoder {
	const struct tt_schema *schema;
	int (*pointer)(const struct tt_decoder *decoder, char *buf, size_t size, const char *fmt,
		       u64 value);
};

/* The message alone, with a NUL, in @size bytes (at least 4). Returns its length. */
size_t tt_decode_message(const struct tt_decoder *decoder, const struct tt_event *event,
			 char *buf, size_t size);

/* The whole line, with a newline but no NUL, in @size bytes (at least 64). Returns its length. */
size_t tt_decode_event(const struct tt_decoder *decoder, const struct tt_event *event,
		       char *buf, size_t size);

#endif /* _TT_DECODE_DECODE_H */
