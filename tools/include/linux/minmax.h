/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LINUX_MINMAX_H
#define _TT_LINUX_MINMAX_H

#define min_t(type, a, b)	({ type a_ = (a), b_ = (b); a_ < b_ ? a_ : b_; })
#define max_t(type, a, b)	({ type a_ = (a), b_ = (b); a_ > b_ ? a_ : b_; })
#define min(a, b)		min_t(typeof(1 ? (a) : (b)), a, b)
#define max(a, b)		max_t(typeof(1 ? (a) : (b)), a, b)

#endif
