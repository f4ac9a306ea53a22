/* SPDX-License-Identifier: GPL-2.0 */
/* The trampoline of probe/trampoline.h. */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/frame.h>
#include <asm/nospec-branch.h>
#include <asm/unwind_hints.h>

#include "arch/trampoline.h"

#define AT_RDX	96

	.text

/*
 * Jump to %rax. The middle of a function has no ENDBR, so under IBT only a return may go
 * there. The call before it keeps the CPU's stack of predicted returns in step.
 */
SYM_FUNC_START_LOCAL(tt_trampoline_resume)
	ANNOTATE_INTRA_FUNCTION_CALL
	call	1f
	int3
1:	movq	%rax, (%rsp)
	UNWIND_HINT_FUNC
	RET
SYM_FUNC_END(tt_trampoline_resume)

/*
 * ftrace returns here, with the stack as it was at the function's entry. A live patch must not
 * switch a task that is preempted on this way into the old code. So the stack cannot be unwound
 * at first, and from then on it looks as if the function had called us.
 */
SYM_CODE_START(tt_trampoline_start)
	UNWIND_HINT_UNDEFINED
	ANNOTATE_NOENDBR
	FRAME_BEGIN
	pushq	%rax
	UNWIND_HINT_FUNC
	pushq	%rdi				/* as in struct pt_regs */
	pushq	%rsi
	pushq	%rdx
	pushq	%rcx
	pushq	tt_trampoline_generation(%rip)
	pushq	%r8
	pushq	%r9
	rdtsc
	pushq	%rax
	movl	%edx, 4(%rsp)
	movq	AT_RDX - TT_FRAME_TICKS(%rsp), %rdx
	movq	TT_FRAME_RESUME - TT_FRAME_TICKS(%rsp), %rax
	call	tt_trampoline_resume

SYM_INNER_LABEL(tt_trampoline_return, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	pushq	%rax
	pushq	%rdx
	leaq	8 - TT_FRAME_RESULT(%rsp), %rdi
	call	tt_trampoline_leave

	popq	%rdx
	popq	%rax
	addq	$TT_FRAME_RESUME + 8 - TT_FRAME_TICKS, %rsp
	FRAME_END
	UNWIND_HINT_FUNC
	RET
SYM_CODE_END(tt_trampoline_start)
