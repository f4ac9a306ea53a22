/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LINUX_SLAB_H
#define _TT_LINUX_SLAB_H

#include <stdlib.h>

#define kvzalloc(size, gfp)		calloc(1, size)
#define kvmalloc_array(n, size, gfp)	calloc(n, size)
#define kvfree(pointer)			free(pointer)

#endif
