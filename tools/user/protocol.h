/* SPDX-License-Identifier: GPL-2.0 */
/* What tt shares with programs, without their recorder; and the proof that it is the kernel's ring. */
#ifndef TT_USER_PROTOCOL_H
#define TT_USER_PROTOCOL_H

#define TIMETRACE_DISABLE
#include "common/schema.h"
#include "user/timetrace_user.h"

#define SAME(a, b)	_Static_assert((size_t)(a) == (size_t)(b), #a " is not " #b)

SAME(sizeof(struct tt_user_slot), sizeof(struct tt_slot));
SAME(offsetof(struct tt_user_slot, id), offsetof(struct tt_slot, id));
SAME(offsetof(struct tt_user_slot, as), offsetof(struct tt_slot, word));
SAME(offsetof(struct tt_user_entry, len), offsetof(struct tt_entry, len));
SAME(offsetof(struct tt_user_entry, flags), offsetof(struct tt_entry, flags));
SAME(offsetof(struct tt_user_entry, nargs), offsetof(struct tt_entry, nargs));
SAME(offsetof(struct tt_user_entry, text), offsetof(struct tt_entry, text));
SAME(TT_USER_ID(5, 7), TT_ID(5, 7));
SAME(TT_USER_TYPE_COPY, TT_TYPE_COPY);
SAME(TT_USER_TYPE_ENTRY, TT_TYPE_SCHEMA);
SAME(TT_USER_FORMAT, TT_ENTRY_FORMAT);
SAME(TT_USER_WIDE, TT_ENTRY_WIDE);
SAME(TT_USER_MAX_TEXT, TT_MAX_TEXT);

#endif
