/* SPDX-License-Identifier: GPL-2.0 */
/* The one budget for all the memory that users can make the module take. These may sleep. */
#ifndef _TT_LIB_BUDGET_H
#define _TT_LIB_BUDGET_H

#include <linux/types.h>

/* After a refusal: the memory needed and the memory free, to follow "needs". */
struct tt_shortage {
	char text[96];
};

/* Would @bytes fit? Returns 0 or -ENOMEM. *@left is how much more would. */
int tt_budget_check(size_t bytes, size_t *left, struct tt_shortage *shortage);

/* The same for memory that is soon freed, and is not counted. It need only be free. */
int tt_budget_check_passing(size_t bytes, struct tt_shortage *shortage);

/* Count @bytes before they are allocated. They will replace @replaced bytes, or 0. */
int tt_budget_take(size_t bytes, size_t replaced, struct tt_shortage *shortage);
void tt_budget_give(size_t bytes);

#endif /* _TT_LIB_BUDGET_H */
