/* SPDX-License-Identifier: GPL-2.0 */
/* tt reads only copies of rings, which nobody writes meanwhile. */
#define TT_ARCH_ORDERS_STORES	true
