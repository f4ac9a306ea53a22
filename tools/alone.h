/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stand-in for the module, for a recording that has only the events of programs. It answers the
 * requests of common/request.h as a module with empty rings would, so the rest of tt is the same.
 */
#ifndef TT_ALONE_H
#define TT_ALONE_H

#include <sys/types.h>

#include "common/request.h"

/* Each descriptor is of the same, one recording, and is readable while that is frozen. */
int alone_open(void);

/* For any thread. */
void alone_answer(struct tt_request *request);

/* @to has room for a few notes of the largest size. */
ssize_t alone_read(char *to);

#endif
