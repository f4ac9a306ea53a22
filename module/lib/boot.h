/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's id of this boot, which tells whether two traces share their counter. */
#ifndef _TT_LIB_BOOT_H
#define _TT_LIB_BOOT_H

#include <linux/uuid.h>

/* Look the id up, unless it is known. May sleep, and returns 0 even if it finds none. */
int tt_boot_learn(void);

/* Empty while the id is not known. Safe in a panic. */
const char *tt_boot_id(void);

/* For memory dumps: zeros until the id is known. */
extern char tt_boot[UUID_STRING_LEN + 1];

#endif /* _TT_LIB_BOOT_H */
