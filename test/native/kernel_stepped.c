// SPDX-License-Identifier: GPL-2.0
/* The machine of kernel_stepped.h. A test may define the weak functions itself. */
#include "kernel.h"

u64 native_ticks, native_hz = 512000000, native_stated_hz = 512000000;

void msleep(unsigned int ms)
{
	native_ticks += native_hz * ms / 1000;
	native_ns += ms * 1000000ULL;
}

__weak u64 native_counter(void)
{
	return ++native_ticks;
}

__weak void native_claimed(unsigned long pos, unsigned long bytes)
{
}

__weak void native_before_commit(void)
{
}
