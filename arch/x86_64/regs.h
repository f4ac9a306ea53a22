/* SPDX-License-Identifier: GPL-2.0 */
#define TT_MAX_PARAMETERS		16
#define TT_REGISTER_EXAMPLES		"%di, %ax and %r8"
#define TT_ARCH_TRAP_IS_NMI		1

#define tt_arch_parameter(regs, n)	regs_get_kernel_argument(regs, n)
#define tt_arch_result(regs)		regs_return_value(regs)
#define tt_arch_return_address(regs)	regs_get_kernel_stack_nth(regs, 0)
