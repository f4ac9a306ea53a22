// SPDX-License-Identifier: GPL-2.0
/* Looking a register up by its name. The kernel has such a table, but does not export it. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "arch/regs.h"

int tt_register_offset(const char *name)
{
	for (const struct tt_register *reg = tt_arch_registers; reg->name; reg++) {
		size_t len = str_has_prefix(name, reg->name);
		unsigned int n;

		if (len && !reg->count && !name[len])
			return reg->offset;
		if (len && !kstrtouint(name + len, 10, &n) && n < reg->count)
			return reg->offset + n * sizeof(long);
	}
	return -1;
}
