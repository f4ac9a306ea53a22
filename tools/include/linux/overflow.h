/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LINUX_OVERFLOW_H
#define _TT_LINUX_OVERFLOW_H

#define check_mul_overflow(a, b, product)	__builtin_mul_overflow(a, b, product)

#endif
