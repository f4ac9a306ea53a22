/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trampoline sees a function's return by calling the function. It keeps the parameters in a
 * frame of its own, and so needs no pool, and unwinders need not know it. But the function no
 * longer finds its caller's stack right above its own, so all parameters must be in registers.
 *
 * A task can stay inside for ever, and timetrace.ko must be able to go. So the trampoline is
 * a module of its own, timetrace_return.ko, and this is what that offers.
 */
#ifndef _TT_PROBE_TRAMPOLINE_H
#define _TT_PROBE_TRAMPOLINE_H

#include "arch/trampoline.h"

/*
 * Gets the frame of a call that has returned, which may have been entered under an earlier
 * load of timetrace.ko. It starts with preemption off, and turns it on.
 */
typedef void tt_leave_t(const void *frame);

/**
 * struct tt_trampoline - what timetrace_return.ko exports
 * @version: its own; the rest may differ between versions
 * @start: for tt_arch_divert()
 * @return_address: what a function that it has called returns to
 * @inside: whoever diverts a call adds one, with preemption off. An interrupt leaves
 *	a CPU's count as it has found it, so that needs no atomic operation.
 * @generation: whoever makes a probe adds one. It outlasts timetrace.ko, as a call can.
 * @connect: set the handler, and keep the module
 * @disconnect: once no call is diverted any more. The module can be unloaded
 *	when the last call has left.
 */
struct tt_trampoline {
	char version[16];
	const void *start;
	const void *return_address;
	long __percpu *inside;
	u64 *generation;
	void (*connect)(tt_leave_t *leave);
	void (*disconnect)(void);
};

extern const struct tt_trampoline tt_trampoline;
extern u64 tt_trampoline_generation;	/* within that module */

#endif /* _TT_PROBE_TRAMPOLINE_H */
