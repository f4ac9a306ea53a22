/* SPDX-License-Identifier: GPL-2.0 */
#define TT_MAX_PARAMETERS		8
#define TT_REGISTER_EXAMPLES		"%gpr3, %r3 and %link"
#define tt_arch_trap_is_nmi(site)	false
#define TT_ARCH_RETURN_IS_KPROBE	1

#define TT_REGISTER_PARAMETERS		8
#define TT_ARCH_CALL_PUSHES		0
#define TT_ARCH_CODE_IS_READABLE	false
#define TT_ARCH_RESULT_OFFSET		offsetof(struct pt_regs, gpr[3])
#define tt_arch_parameter_offset(n)	(TT_ARCH_RESULT_OFFSET + (n) * sizeof(long))

/* 6.1 has no regs_get_kernel_argument(). */
#define tt_arch_parameter(regs, n)	((regs)->gpr[3 + (n)])
#define tt_arch_return_address(regs)	((regs)->link)

/* After a sigreturn, the register that had the call's number has the interrupted code's value. */
#define tt_arch_ending_syscall(regs)	(trap_norestart(regs) ? -1 : syscall_get_nr(current, regs))
