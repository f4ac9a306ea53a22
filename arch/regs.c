// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/ptrace.h>
#include <linux/string.h>

#include "arch/regs.h"

/* A register, or with @count a row of them whose names end in their number. */
struct named_register {
	const char *name;
	unsigned int offset;
	unsigned int count;
};

#define ALIAS(name, member)	{ name, offsetof(struct pt_regs, member) }
#define REG(member)		ALIAS(#member, member)
#define ROW(name, member, n)	{ name, offsetof(struct pt_regs, member), n }

static const struct named_register registers[] = {
#if defined(CONFIG_X86_64)
	REG(ax), REG(bx), REG(cx), REG(dx), REG(si), REG(di), REG(bp), REG(sp),
	REG(r8), REG(r9), REG(r10), REG(r11), REG(r12), REG(r13), REG(r14), REG(r15),
	REG(ip), REG(flags), REG(cs), REG(ss), REG(orig_ax),
#elif defined(CONFIG_PPC64)
	ROW("gpr", gpr, 32), ROW("r", gpr, 32),
	REG(nip), REG(msr), REG(ctr), REG(link), REG(xer), REG(ccr),
	REG(softe), REG(trap), REG(dar), REG(dsisr),
#else
	ROW("x", regs, 31), ALIAS("lr", regs[30]), REG(sp), REG(pc), REG(pstate),
#endif
};

int tt_register_offset(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		const struct named_register *reg = &registers[i];
		size_t len = str_has_prefix(name, reg->name);
		unsigned int n;

		if (len && !reg->count && !name[len])
			return reg->offset;
		if (len && !kstrtouint(name + len, 10, &n) && n < reg->count)
			return reg->offset + n * sizeof(long);
	}
	return -1;
}
