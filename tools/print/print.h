/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TT_PRINT_H
#define TT_PRINT_H

/* Print the binary trace in @fd as text. A damaged one is printed up to the damage, and fails. */
int print_trace(int fd, const char *name);

#endif
