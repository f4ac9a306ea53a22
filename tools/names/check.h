/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's own parser judges a type and a comparison for tt. If that were left to the
 * module, one function that a condition does not fit would fail a whole glob.
 */
#ifndef TT_CHECK_H
#define TT_CHECK_H

#include "common/parse/def.h"

/* What the module makes of @type, or of none. The size is 0 if it refuses @type. */
struct tt_arg check_type(const char *type);

/* NULL, or a new string that says why the module refuses @subject with "OPERATOR RIGHT". */
char *check_comparison(const struct tt_arg *subject, const char *operator, const char *right);

#endif
