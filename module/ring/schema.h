/* SPDX-License-Identifier: GPL-2.0 */
/* The module's own schema, and the calls that change it. See schema.c. */
#ifndef _TT_RING_SCHEMA_H
#define _TT_RING_SCHEMA_H

#include "common/schema.h"

struct tt_rings;

extern struct tt_schema *tt_schema;

unsigned int tt_schema_add_format(const struct tt_entry *entry, const char *text);
size_t tt_schema_format_bytes(void);

unsigned int tt_schema_get_probe(const struct tt_entry *entry, const char *text);
void tt_schema_put_probe(unsigned int type, const struct tt_rings *hit);
void tt_schema_prune(const struct tt_rings *rings);

/* From now on, no entry lies beyond so many bytes of its kind's room. */
void tt_schema_limit(size_t format_bytes, size_t probe_bytes);

/* Show @function each entry that there is, and each new one, which can come in any context. */
void tt_schema_watch(void (*function)(unsigned int type));

int tt_schema_init(void);
void tt_schema_exit(void);

#endif /* _TT_RING_SCHEMA_H */
