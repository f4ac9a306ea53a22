/* SPDX-License-Identifier: GPL-2.0 */
/* Which $argN holds a parameter. That is the Nth only while each parameter takes one word. */
#ifndef TT_ABI_H
#define TT_ABI_H

#include "names/btf.h"

#define WORD_SIZE	8

/* Set *@n for the first word of parameter @index. Returns NULL, or why it has none. */
char *abi_place(const struct prototype *proto, unsigned int index, unsigned int *n);

/* Whether the register that $retval reads has the function's whole result. */
bool abi_returns_word(const struct prototype *proto);

#endif
