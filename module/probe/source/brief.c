// SPDX-License-Identifier: GPL-2.0
/*
 * The busiest of the known tracepoints in their cheapest form, $brief: only the fields that the
 * reports need, as a packed hit (common/event.h).
 *
 * Such a probe has no condition and no action, and no hit's own work passes these tracepoints.
 * So a hit here cannot recurse, and is always written straight into the ring.
 */
#include <linux/interrupt.h>
#include <trace/events/irq.h>
#include <trace/events/sched.h>
#include <trace/events/syscalls.h>

#include "arch/tracepoints.h"
#include "probe/source/fields.h"

#define MAX_WORDS	(2 * TT_SLOT_WORDS)

static __always_inline u64 word_in(void *words, unsigned int n)
{
	return ((const u64 *)words)[n];
}

/*
 * @values has a word for each of the @nfields, and then those of the strings. All but their
 * contents is constant, so this compiles to straight-line code.
 */
static __always_inline void record(struct tt_probe *probe, enum tt_context context,
				   const struct tt_known_field *fields, unsigned int nfields,
				   const u64 *values, unsigned int nvalues)
{
	u64 word[MAX_WORDS] = { [1] = (u32)current->pid | (u32)context << TT_HIT_CONTEXT_SHIFT };
	unsigned int end = TT_PACKED_START, nwords, nslots;
	struct tt_cursor at;

#pragma GCC unroll 8
	for (unsigned int i = 0; i < nfields; i++) {
		unsigned int byte = tt_packed_place(&end, fields[i].size);

		word[byte / 8] |= tt_value_of(TT_AS_HEX, fields[i].size, values[i]) << byte % 8 * 8;
	}
	nwords = DIV_ROUND_UP(end, sizeof(u64));
#pragma GCC unroll 2
	for (unsigned int i = nfields; i < nvalues; i++)
		word[nwords++] = values[i];
	nslots = DIV_ROUND_UP(nwords, TT_SLOT_WORDS);

	preempt_disable_notrace();
	if (tt_hit_begin(probe, word[1], nslots, &at, word))
		tt_fill(at, probe->id + nwords, nslots, TT_HIT_HEAD_WORDS, word_in, word);
	preempt_enable_notrace();
}

#define BRIEF_IN(context, handler, probe, ...)							\
do {												\
	const u64 values[] = { __VA_ARGS__ };							\
												\
	record(probe, context, handler##_fields, ARRAY_SIZE(handler##_fields) - 1, values,	\
	       ARRAY_SIZE(values));								\
} while (0)

#define BRIEF(...)	BRIEF_IN(tt_context_now(), __VA_ARGS__)

/* The scheduler. The notes, and the events of a task's birth and renaming, have the names. */

FIELDS(on_switch,
	CHAR("prev_state", 1), INT("next_prio", 2), INT("prev_pid", 4), INT("next_pid", 4));
static void on_switch(void *probe, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int state)
{
	if (tt_probe_listens(probe))
		BRIEF(on_switch, probe, state_of(prev, preempt, state), next->prio, prev->pid,
		      next->pid);
}

static_assert((PID_MAX_LIMIT - 1) >> 23 == 0);

FIELDS(on_wake, INT("pid", 3), CHAR("context", 1));
static void on_wake(void *probe, struct task_struct *task)
{
	enum tt_context context = tt_context_now();

	if (tt_probe_listens(probe))
		BRIEF_IN(context, on_wake, probe, task->pid, LETTER_OF(context));
}

FIELDS(on_migrate, INT("pid", 4), INT("orig_cpu", 4), INT("dest_cpu", 4));
static void on_migrate(void *probe, struct task_struct *task, int dest_cpu)
{
	if (tt_probe_listens(probe))
		BRIEF(on_migrate, probe, task->pid, task_cpu(task), dest_cpu);
}

/* Interrupts */

FIELDS(on_irq_entry, INT("irq", 4), STRING("name", 1));
static void on_irq_entry(void *probe, int irq, struct irqaction *action)
{
	char name[NAME_SIZE];

	if (!tt_probe_listens(probe))
		return;
	padded(name, action->name);
	BRIEF(on_irq_entry, probe, irq, NAME, BYTES(name));
}

FIELDS(on_irq_exit, INT("irq", 4));
static void on_irq_exit(void *probe, int irq, struct irqaction *action, int ret)
{
	if (tt_probe_listens(probe))
		BRIEF(on_irq_exit, probe, irq);
}

/* Each name fits a word. */
FIELDS(on_softirq, INT("vec", 1), STRING("action", 1));
static void on_softirq(void *probe, unsigned int vec)
{
	if (tt_probe_listens(probe) && vec < NR_SOFTIRQS)
		BRIEF(on_softirq, probe, vec, sizeof(u64), word_of(name_of_softirq(vec), 0));
}

/* The tracepoint's name says which interrupt it is. */
static const struct tt_known_field on_vector_fields[1];
static noinline __noclone void on_vector(void *probe, int vector)
{
	if (tt_probe_listens(probe))
		record(probe, tt_context_now(), NULL, 0, NULL, 0);
}

static __maybe_unused void on_timer(void *probe, struct pt_regs *regs)
{
	on_vector(probe, 0);
}

static __maybe_unused void on_ipi(void *probe, const char *reason)
{
	on_vector(probe, 0);
}

/* System calls */

/* There is no room to mark a 32-bit program's call, whose number would name the wrong one. */
static __always_inline int call_of(int number)
{
	return syscall_is_native() ? number : -1;
}

FIELDS(on_sys_enter, SYSCALL("call", 4));
static void on_sys_enter(void *probe, struct pt_regs *regs, long number)
{
	if (tt_probe_listens(probe))
		BRIEF_IN(TT_IN_TASK, on_sys_enter, probe, call_of(number));
}

FIELDS(on_sys_exit, SYSCALL("call", 4), ERRNO("ret", 8));
static void on_sys_exit(void *probe, struct pt_regs *regs, long result)
{
	if (tt_probe_listens(probe))
		BRIEF_IN(TT_IN_TASK, on_sys_exit, probe, call_of(tt_arch_ending_syscall(regs)), result);
}

/* Block devices */

#ifdef CONFIG_BLOCK

FIELDS(on_issue, STRING("disk", 1), CHAR("op", 1), INT("bytes", 8), HEX("rq", 8));
static void on_issue(void *probe, struct request *rq)
{
	if (tt_probe_listens(probe))
		BRIEF(on_issue, probe, NAME, op_of(rq->cmd_flags), blk_rq_bytes(rq), (u64)rq,
		      BYTES(disk_of(rq)));
}

FIELDS(on_complete, STRING("disk", 1), CHAR("op", 1), ERRNO("error", 2), HEX("rq", 8));
static void on_complete(void *probe, struct request *rq, blk_status_t status, unsigned int bytes)
{
	if (tt_probe_listens(probe))
		BRIEF(on_complete, probe, NAME, op_of(rq->cmd_flags),
		      status ? blk_status_to_errno(status) : 0, (u64)rq, BYTES(disk_of(rq)));
}

#endif

const struct tt_known_tracepoint tt_brief_tracepoints[] = {
	KNOWN(sched_switch, on_switch),
	KNOWN(sched_waking, on_wake),
	KNOWN(sched_migrate_task, on_migrate),

	KNOWN(irq_handler_entry, on_irq_entry),
	KNOWN(irq_handler_exit, on_irq_exit),
	KNOWN(softirq_raise, on_softirq),
	PAIR_IF(1, softirq, on_softirq),
	PAIR_IF(TT_ARCH_TRACES_VECTORS, local_timer, on_vector),
	PAIR_IF(TT_ARCH_TRACES_SMP_VECTORS, reschedule, on_vector),
	PAIR_IF(TT_ARCH_TRACES_SMP_VECTORS, call_function, on_vector),
	PAIR_IF(TT_ARCH_TRACES_SMP_VECTORS, call_function_single, on_vector),
	PAIR_IF(TT_ARCH_TRACES_VECTORS, irq_work, on_vector),
	ROW(TT_ARCH_TRACES_TIMER, timer_interrupt_entry, on_vector, TT_CHOICE(on_timer)),
	ROW(TT_ARCH_TRACES_TIMER, timer_interrupt_exit, on_vector, TT_CHOICE(on_timer)),
	ROW(TT_ARCH_TRACES_IPIS, ipi_entry, on_vector, TT_CHOICE(on_ipi)),
	ROW(TT_ARCH_TRACES_IPIS, ipi_exit, on_vector, TT_CHOICE(on_ipi)),

	KNOWN(sys_enter, on_sys_enter),
	KNOWN(sys_exit, on_sys_exit),

	BLOCK_ROW(block_rq_issue, on_issue),
	BLOCK_ROW(block_rq_complete, on_complete),
	{ }
};

static TT_STOPWATCH(time_brief, on_vector(subject, 0))

const struct tt_stand_in tt_brief_stand_in = { time_brief };
