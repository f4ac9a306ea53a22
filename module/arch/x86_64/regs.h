/* SPDX-License-Identifier: GPL-2.0 */
#define TT_MAX_PARAMETERS		16
#define TT_REGISTER_EXAMPLES		"%di, %ax and %r8"
#define tt_arch_trap_is_nmi(site)	(READ_ONCE(*(const u8 *)(site)) == 0xcc)

#define TT_REGISTER_PARAMETERS		6
#define TT_ARCH_CALL_PUSHES		8
#define TT_ARCH_CODE_IS_READABLE	true
#define TT_ARCH_RESULT_OFFSET		offsetof(struct pt_regs, ax)
#define tt_arch_parameter_offset(n)	((const u16 []){				\
	offsetof(struct pt_regs, di), offsetof(struct pt_regs, si),			\
	offsetof(struct pt_regs, dx), offsetof(struct pt_regs, cx),			\
	offsetof(struct pt_regs, r8), offsetof(struct pt_regs, r9) }[n])

#define tt_arch_parameter(regs, n)	regs_get_kernel_argument(regs, n)
#define tt_arch_return_address(regs)	regs_get_kernel_stack_nth(regs, 0)
#define tt_arch_ending_syscall(regs)	syscall_get_nr(current, regs)
