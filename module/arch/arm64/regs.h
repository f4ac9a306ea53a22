/* SPDX-License-Identifier: GPL-2.0 */
#define TT_MAX_PARAMETERS		8
#define TT_REGISTER_EXAMPLES		"%x0, %lr and %sp"
#define tt_arch_trap_is_nmi(site)	false

#define TT_REGISTER_PARAMETERS		8
#define TT_ARCH_CALL_PUSHES		0
#define TT_ARCH_CODE_IS_READABLE	false
#define TT_ARCH_RESULT_OFFSET		offsetof(struct pt_regs, regs[0])
#define tt_arch_parameter_offset(n)	(TT_ARCH_RESULT_OFFSET + (n) * sizeof(long))

#define tt_arch_parameter(regs, n)	regs_get_kernel_argument(regs, n)

/* Without the signature that pointer authentication may have put in. */
#define tt_arch_return_address(regs) \
	(procedure_link_pointer(regs) | GENMASK_ULL(63, vabits_actual))
#define tt_arch_ending_syscall(regs)	syscall_get_nr(current, regs)
