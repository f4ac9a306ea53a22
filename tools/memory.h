/* SPDX-License-Identifier: GPL-2.0 */
/* tt's own memory, of which a wide glob takes tens of megabytes. */
#ifndef TT_MEMORY_H
#define TT_MEMORY_H

/* In between, an allocation fails before it can make the kernel kill some other process. */
void memory_restrain(void);
void memory_release(void);

/* Say that an allocation has failed, and exit. */
_Noreturn void memory_exhausted(void);

#endif
