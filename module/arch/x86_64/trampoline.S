/* SPDX-License-Identifier: GPL-2.0 */
/* The trampoline of probe/trampoline.h. */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/frame.h>
#include <asm/nospec-branch.h>
#include <asm/unwind_hints.h>

#include "arch/trampoline.h"

/* As in struct pt_regs. */
#define AT_R9	64
#define AT_R8	72
#define AT_RCX	88
#define AT_RDX	96
#define AT_RSI	104
#define AT_RDI	112

#define SECOND_RESULT	8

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
	subq	$TT_FRAME_RESUME - 8, %rsp
	pushq	tt_trampoline_generation(%rip)
	movq	%rdi, AT_RDI(%rsp)
	movq	%rsi, AT_RSI(%rsp)
	movq	%rdx, AT_RDX(%rsp)
	movq	%rcx, AT_RCX(%rsp)
	movq	%r8, AT_R8(%rsp)
	movq	%r9, AT_R9(%rsp)
	rdtsc
	movl	%eax, TT_FRAME_TICKS(%rsp)
	movl	%edx, TT_FRAME_TICKS + 4(%rsp)
	movq	AT_RDX(%rsp), %rdx
	movq	TT_FRAME_RESUME(%rsp), %rax
	call	tt_trampoline_resume

SYM_INNER_LABEL(tt_trampoline_return, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	movq	%rax, TT_FRAME_RESULT(%rsp)
	movq	%rdx, SECOND_RESULT(%rsp)
	movq	%rsp, %rdi
	call	tt_trampoline_leave

	movq	TT_FRAME_RESULT(%rsp), %rax
	movq	SECOND_RESULT(%rsp), %rdx
	addq	$TT_FRAME_RESUME + 8, %rsp
	FRAME_END
	UNWIND_HINT_FUNC
	RET
SYM_CODE_END(tt_trampoline_start)
