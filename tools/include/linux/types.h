/* SPDX-License-Identifier: GPL-2.0 */
/*
 * tt compiles some files of the module as they are. The headers in this folder
 * stand in for the kernel headers that those files include. Each has only what
 * is used, under the name and with the behaviour that it has in the kernel.
 */
#ifndef _TT_LINUX_TYPES_H
#define _TT_LINUX_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* This file hides the system's <linux/types.h>, which libc's own headers need. */
#if __has_include_next("linux/types.h")
#include_next <linux/types.h>
#endif

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef long long s64;

#endif
