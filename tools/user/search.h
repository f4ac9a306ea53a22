/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the programs that have not got the recording's key from their environment. */
#ifndef TT_USER_SEARCH_H
#define TT_USER_SEARCH_H

#include "user/watched.h"

/*
 * Add the boards of the process @pid and its descendants to @w. Unless @is_thorough, this looks only
 * at the descriptors that boards usually have, which disturbs no process.
 */
void search(struct watched *w, pid_t pid, bool is_thorough);

#endif
