/* SPDX-License-Identifier: GPL-2.0 */
/* What the handlers of known.c and brief.c have in common. */
#ifndef _TT_PROBE_FIELDS_H
#define _TT_PROBE_FIELDS_H

#include <linux/audit.h>
#include <linux/blk-mq.h>
#include <linux/interrupt.h>
#include <linux/sched/task_stack.h>
#ifdef CONFIG_BLOCK
#include <trace/events/block.h>
#endif
#include <asm/syscall.h>

#include "probe/source/known.h"

/* A string that may be shorter than NAME_SIZE, cut to that. */
static __always_inline void padded(char to[NAME_SIZE], const char *text)
{
	__builtin_memset(to, 0, NAME_SIZE);
	for (int i = 0; text && i < NAME_SIZE && text[i]; i++)
		to[i] = text[i];
}

static __always_inline char state_of(const struct task_struct *prev, bool preempt, unsigned int state)
{
	return task_index_to_char(preempt ? 0 : __task_state_index(state, prev->exit_state));
}

/* Text does not show a hit's context, and a wake-up means little without it. */
#define LETTER_OF(context)	("TSHN"[context])

static __always_inline const char *name_of_softirq(unsigned int vec)
{
	static const char names[NR_SOFTIRQS][NAME_SIZE] = {
		[HI_SOFTIRQ] = "HI", [TIMER_SOFTIRQ] = "TIMER", [NET_TX_SOFTIRQ] = "NET_TX",
		[NET_RX_SOFTIRQ] = "NET_RX", [BLOCK_SOFTIRQ] = "BLOCK",
		[IRQ_POLL_SOFTIRQ] = "IRQ_POLL", [TASKLET_SOFTIRQ] = "TASKLET",
		[SCHED_SOFTIRQ] = "SCHED", [HRTIMER_SOFTIRQ] = "HRTIMER", [RCU_SOFTIRQ] = "RCU",
	};

	return names[vec];
}

/* in_compat_syscall() would not do: on x86 it takes any number with bit 30 for a call of x32. */
static __always_inline bool syscall_is_native(void)
{
	if (likely(syscall_get_arch(current) & __AUDIT_ARCH_64BIT))
		return true;
	barrier(); /* a branch costs the native call less than a conditional move would */
	return false;
}

#ifdef CONFIG_BLOCK

static __always_inline u64 op_of(blk_opf_t flags)
{
	switch (flags & REQ_OP_MASK) {
	case REQ_OP_READ:
		return 'R';
	case REQ_OP_WRITE:
		return flags & REQ_PREFLUSH ? 'F' : 'W';
	case REQ_OP_FLUSH:
		return 'F';
	case REQ_OP_DISCARD:
		return 'D';
	default:
		return 'N';
	}
}

static __always_inline const char *disk_of(const struct request *rq)
{
	static const char none[NAME_SIZE];

	return rq->q->disk ? rq->q->disk->disk_name : none;
}

#define BLOCK_ROW(name, handler)	KNOWN(name, handler)

#else

static const struct tt_known_field no_fields[1];

#define BLOCK_ROW(name, ...)		ROW(0, name, no, __VA_ARGS__)

#endif

#endif /* _TT_PROBE_FIELDS_H */
