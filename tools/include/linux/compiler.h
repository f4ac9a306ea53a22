/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LINUX_COMPILER_H
#define _TT_LINUX_COMPILER_H

#define __printf(fmt, first)	__attribute__((__format__(__printf__, fmt, first)))

#endif
