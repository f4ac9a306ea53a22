// SPDX-License-Identifier: GPL-2.0
/* The machine of kernel_x86.h. */
#include "kernel.h"

DEFINE_PER_CPU(int, native_preempt_count);

/* A benchmark keeps its count above 0. */
void native_schedule(void)
{
	abort();
}
