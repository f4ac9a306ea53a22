/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How an ftrace callback sends a call through the trampoline. An architecture that has
 * one defines tt_trampoline_start and tt_trampoline_return in its trampoline.S, and these:
 *
 * tt_arch_may_divert(ops, regs, ip)	does nothing else decide where this call goes on?
 * tt_arch_stack_used(regs)		the bytes of its stack in use; huge if that is not known
 * tt_arch_divert(regs, start, ip, gen)	go on at @start, which calls the code behind the site
 * TT_REPEATS_FUNCTION			a call chain has the function again behind the trampoline
 *
 * The trampoline's *frame* starts as a &struct pt_regs does, and has the parameters in their
 * places. It has the rest at these offsets:
 *
 * TT_FRAME_RESUME	the address behind the site
 * TT_FRAME_TICKS	the counter at the entry
 * TT_FRAME_GENERATION	@gen, or tt_trampoline_generation as it was a moment later
 * TT_FRAME_RESULT	the result
 * TT_FRAME_END		where the stack pointer was at the entry
 */
#ifndef _TT_ARCH_TRAMPOLINE_H
#define _TT_ARCH_TRAMPOLINE_H

#if !defined(TT_HAS_TRAMPOLINE)
#define TT_REPEATS_FUNCTION	false
#elif defined(CONFIG_X86_64)
#include "arch/x86_64/trampoline.h"
#else
#include "arch/ppc64/trampoline.h"
#endif

#endif /* _TT_ARCH_TRAMPOLINE_H */
