// SPDX-License-Identifier: GPL-2.0
/* Spins three calls deep. It has no libc, so its only unwind tables are those it is built with. */

static int leaf(void)
{
	for (;;)
		asm volatile("");
}

static int middle(void)
{
	return leaf() + 1;
}

static int outer(void)
{
	return middle() + 1;
}

void _start(void)
{
	outer();
}
