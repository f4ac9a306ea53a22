/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LINUX_CTYPE_H
#define _TT_LINUX_CTYPE_H

#include <ctype.h>
#include <linux/types.h>

/* Unlike libc's, the kernel's tests take a signed char too, and their letters are Latin-1's. */
static inline bool is_latin1_letter(u8 c)
{
	return c < 0x80 ? isalpha(c) : c >= 0xc0 && c != 0xd7 && c != 0xf7;
}

#undef isalnum
#undef isalpha
#undef iscntrl
#undef isdigit
#define isalnum(c)	(isalpha(c) || isdigit(c))
#define isalpha(c)	is_latin1_letter(c)
#define iscntrl(c)	iscntrl((u8)(c))
#define isdigit(c)	isdigit((u8)(c))

#endif
