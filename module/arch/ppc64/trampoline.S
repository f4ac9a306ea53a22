/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trampoline of probe/trampoline.h, for ELFv2 and -mprofile-kernel. It touches no
 * nonvolatile register. Above all it leaves r13 alone, which changes when the task moves.
 */
#include <linux/linkage.h>
#include <asm/ppc_asm.h>

#include "arch/trampoline.h"

#define LINK		16
#define FRAME		96	/* behind the header, and a parameter save area */
#define ITS_TOC		(FRAME + 16)
#define SIZE		(FRAME + TT_FRAME_END)

	.text

/* Jump to ctr. ftrace leaves the return address in all three places. */
SYM_FUNC_START_LOCAL(tt_trampoline_resume)
	mflr	r0
	std	r0, LINK(r1)
	bctr
SYM_FUNC_END(tt_trampoline_resume)

/* ftrace jumps here with r1 and r2 as they were at its site. */
_GLOBAL(tt_trampoline_start)
	mflr	r11
	mtctr	r11
	stdu	r1, -SIZE(r1)
	std	r11, FRAME + TT_FRAME_RESUME(r1)
	std	r2, ITS_TOC(r1)
	.irp	n, 3, 4, 5, 6, 7, 8, 9, 10
	std	\n, FRAME + 8 * \n(r1)
	.endr
	mftb	r0
	std	r0, FRAME + TT_FRAME_TICKS(r1)
	bl	tt_trampoline_resume

	.globl	tt_trampoline_return
tt_trampoline_return:
	std	r3, FRAME + TT_FRAME_RESULT(r1)
	std	r4, FRAME + TT_FRAME_RESULT + 8(r1)
	bcl	20, 31, 1f
1:	mflr	r12
	addis	r2, r12, (.TOC. - 1b)@ha
	addi	r2, r2, (.TOC. - 1b)@l
	addi	r3, r1, FRAME
	bl	tt_trampoline_leave
	nop

	ld	r3, FRAME + TT_FRAME_RESULT(r1)
	ld	r4, FRAME + TT_FRAME_RESULT + 8(r1)
	ld	r2, ITS_TOC(r1)
	addi	r1, r1, SIZE
	ld	r0, LINK(r1)
	mtlr	r0
	blr
	.size	tt_trampoline_start, . - tt_trampoline_start
