/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LINUX_COMPILER_H
#define _TT_LINUX_COMPILER_H

#include <stdint.h> /* which in glibc defines __always_inline */

#ifndef __always_inline
#define __always_inline		inline __attribute__((__always_inline__))
#endif

#define noinline		__attribute__((__noinline__))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define OPTIMIZER_HIDE_VAR(x)	__asm__("" : "+r"(x))
#define __printf(fmt, first)	__attribute__((__format__(__printf__, fmt, first)))

#endif
