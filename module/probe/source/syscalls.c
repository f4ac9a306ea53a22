// SPDX-License-Identifier: GPL-2.0
/* The names of the system calls. Kbuild lists them from the kernel's own headers. */
#include <linux/kernel.h>
#include <linux/string.h>
#include <asm/unistd.h>

#include "probe/source/tracepoint.h"
#include "ring/schema.h"

#define SYSCALL(name)	{ __NR_##name, #name },

static const struct {
	unsigned int number;
	const char *name;
} syscalls[] = {
#include <syscalls.inc>
};

void tt_syscall_names_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++)
		if (syscalls[i].number < TT_SCHEMA_SYSCALLS)
			strscpy(tt_schema->syscalls[syscalls[i].number], syscalls[i].name,
				TT_SYSCALL_NAME_SIZE);
}
