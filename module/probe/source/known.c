// SPDX-License-Identifier: GPL-2.0
/* The tracepoints that show what tasks, interrupts and devices do, and their useful fields. */
#include <linux/interrupt.h>
#include <linux/netdevice.h>
#include <net/inet_sock.h>
#include <trace/events/irq.h>
#include <trace/events/sched.h>
#include <trace/events/syscalls.h>
#include <trace/events/workqueue.h>
#ifdef CONFIG_NET
#include <trace/events/napi.h>
#include <trace/events/net.h>
#include <trace/events/skb.h>
#endif
#ifdef CONFIG_INET
#include <trace/events/tcp.h>
#endif

#include "arch/regs.h"
#include "arch/tracepoints.h"
#include "probe/source/fields.h"

static_assert(TASK_COMM_LEN == NAME_SIZE && IFNAMSIZ == NAME_SIZE);

/* The scheduler */

FIELDS(on_switch, STRING("prev_comm"), INT("prev_pid"), CHAR("prev_state"),
       STRING("next_comm"), INT("next_pid"), INT("next_prio"));
static void on_switch(void *probe, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int state)
{
	if (!tt_probe_listens(probe))
		return;
	state = state_of(prev, preempt, state);
	HIT(probe, NAME, prev->pid, state, NAME, next->pid, next->prio, BYTES(prev->comm),
	    BYTES(next->comm));
}

FIELDS(on_wake, STRING("comm"), INT("pid"), INT("prio"), INT("target_cpu"), CHAR("context"));
static void on_wake(void *probe, struct task_struct *task)
{
	u64 cpu = task_cpu(task);

	if (tt_probe_listens(probe))
		HIT(probe, NAME, task->pid, task->prio, cpu, LETTER_OF(CONTEXT), BYTES(task->comm));
}

FIELDS(on_migrate, STRING("comm"), INT("pid"), INT("orig_cpu"), INT("dest_cpu"));
static void on_migrate(void *probe, struct task_struct *task, int dest_cpu)
{
	if (tt_probe_listens(probe))
		HIT(probe, NAME, task->pid, task_cpu(task), dest_cpu, BYTES(task->comm));
}

FIELDS(on_fork, STRING("comm"), STRING("child_comm"), INT("child_pid"));
static void on_fork(void *probe, struct task_struct *parent, struct task_struct *child)
{
	if (tt_probe_listens(probe))
		HIT(probe, NAME, NAME, child->pid, BYTES(parent->comm), BYTES(child->comm));
}

FIELDS(on_task, STRING("comm"), INT("pid"));
static __always_inline void on_task(void *probe, struct task_struct *task)
{
	if (tt_probe_listens(probe))
		HIT(probe, NAME, task->pid, BYTES(task->comm));
}

FIELDS(on_exec, STRING("comm"), INT("pid"), INT("old_pid"));
static void on_exec(void *probe, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	if (tt_probe_listens(probe))
		HIT(probe, NAME, task->pid, old_pid, BYTES(task->comm));
}

static void on_new_task(void *probe, struct task_struct *task, tt_clone_flags_t flags)
{
	on_task(probe, task);
}

static __maybe_unused void on_exit(void *probe, struct task_struct *task, bool group_dead)
{
	on_task(probe, task);
}

FIELDS(on_rename, INT("pid"), STRING("oldcomm"), STRING("newcomm"));
static void on_rename(void *probe, struct task_struct *task, const char *comm)
{
	char name[NAME_SIZE];

	if (!tt_probe_listens(probe))
		return;
	padded(name, comm);
	name[TASK_COMM_LEN - 1] = '\0';
	HIT(probe, task->pid, NAME, NAME, BYTES(task->comm), BYTES(name));
}

/* Interrupts */

FIELDS(on_irq_entry, INT("irq"), STRING("name"));
static void on_irq_entry(void *probe, int irq, struct irqaction *action)
{
	char name[NAME_SIZE];

	if (!tt_probe_listens(probe))
		return;
	padded(name, action->name);
	HIT(probe, irq, NAME, BYTES(name));
}

FIELDS(on_irq_exit, INT("irq"), INT("ret"));
static void on_irq_exit(void *probe, int irq, struct irqaction *action, int ret)
{
	if (tt_probe_listens(probe))
		HIT(probe, irq, ret);
}

FIELDS(on_softirq, INT("vec"), STRING("action"));
static void on_softirq(void *probe, unsigned int vec)
{
	if (tt_probe_listens(probe) && vec < NR_SOFTIRQS)
		HIT(probe, vec, NAME, BYTES(name_of_softirq(vec)));
}

FIELDS(on_vector, INT("vector"));
static __maybe_unused void on_vector(void *probe, int vector)
{
	if (tt_probe_listens(probe))
		HIT(probe, vector);
}

FIELDS(on_timer, SYMBOL("interrupted"));
static __maybe_unused void on_timer(void *probe, struct pt_regs *regs)
{
	if (tt_probe_listens(probe))
		HIT(probe, instruction_pointer(regs));
}

FIELDS(on_ipi, STRING("reason"));
static __maybe_unused void on_ipi(void *probe, const char *reason)
{
	char name[NAME_SIZE];

	if (!tt_probe_listens(probe))
		return;
	padded(name, reason);
	HIT(probe, NAME, BYTES(name));
}

/* System calls */

static __always_inline u64 call_of(int number)
{
	return (u32)number | (syscall_is_native() ? 0 : TT_SYSCALL_COMPAT);
}

static __always_inline u64 argument(struct pt_regs *regs, int n)
{
	unsigned long all[6];

	syscall_get_arguments(current, regs, all);
	return all[n - 1];
}

FIELDS(on_sys_enter, SYSCALL("call"), HEX("arg1"), HEX("arg2"), HEX("arg3"), HEX("arg4"),
       HEX("arg5"), HEX("arg6"));
static void on_sys_enter(void *probe, struct pt_regs *regs, long number)
{
	u64 call;

	if (!tt_probe_listens(probe))
		return;
	call = call_of(number);
	HIT(probe, call, argument(regs, 1), argument(regs, 2), argument(regs, 3), argument(regs, 4),
	    argument(regs, 5), argument(regs, 6));
}

FIELDS(on_sys_exit, SYSCALL("call"), ERRNO("ret"));
static void on_sys_exit(void *probe, struct pt_regs *regs, long result)
{
	u64 call;

	if (!tt_probe_listens(probe))
		return;
	call = call_of(tt_arch_ending_syscall(regs));
	HIT(probe, call, result);
}

/* Block devices */

#ifdef CONFIG_BLOCK

FIELDS(on_request, STRING("disk"), CHAR("op"), INT("sector"), INT("bytes"), HEX("rq"));
static void on_request(void *probe, struct request *rq)
{
	if (tt_probe_listens(probe))
		HIT(probe, NAME, op_of(rq->cmd_flags), blk_rq_pos(rq), blk_rq_bytes(rq), (u64)rq,
		    BYTES(disk_of(rq)));
}

FIELDS(on_complete, STRING("disk"), CHAR("op"), INT("sector"), INT("bytes"), HEX("rq"),
       ERRNO("error"));
static void on_complete(void *probe, struct request *rq, blk_status_t status, unsigned int bytes)
{
	int error;

	if (!tt_probe_listens(probe))
		return;
	error = status ? blk_status_to_errno(status) : 0;
	HIT(probe, NAME, op_of(rq->cmd_flags), blk_rq_pos(rq), bytes, (u64)rq, error, BYTES(disk_of(rq)));
}

FIELDS(on_bio, STRING("disk"), CHAR("op"), INT("sector"), INT("bytes"));
static void on_bio(void *probe, struct bio *bio)
{
	if (tt_probe_listens(probe))
		HIT(probe, NAME, op_of(bio->bi_opf), bio->bi_iter.bi_sector, bio->bi_iter.bi_size,
		    BYTES(bio->bi_bdev->bd_disk->disk_name));
}

#endif

/* The network */

static __always_inline const char *name_of(const struct net_device *dev)
{
	static const char none[NAME_SIZE];

	return dev ? dev->name : none;
}

FIELDS(on_packet, STRING("dev"), HEX("skbaddr"), INT("len"));
static __maybe_unused void on_packet(void *probe, struct sk_buff *skb)
{
	if (tt_probe_listens(probe))
		HIT(probe, NAME, (u64)skb, skb->len, BYTES(name_of(skb->dev)));
}

/* The packet may be freed by now. */
FIELDS(on_sent, STRING("dev"), HEX("skbaddr"), INT("len"), INT("rc"));
static __maybe_unused void on_sent(void *probe, struct sk_buff *skb, int rc,
				   struct net_device *dev, unsigned int len)
{
	if (tt_probe_listens(probe))
		HIT(probe, NAME, (u64)skb, len, rc, BYTES(name_of(dev)));
}

FIELDS(on_poll, STRING("dev"), INT("work"), INT("budget"));
static __maybe_unused void on_poll(void *probe, struct napi_struct *napi, int work, int budget)
{
	if (tt_probe_listens(probe))
		HIT(probe, NAME, work, budget, BYTES(name_of(napi->dev)));
}

FIELDS(on_retransmit, HEX("skbaddr"), INT("sport"), INT("dport"), INT("state"));
static __always_inline void on_retransmit(void *probe, const struct sock *sk,
					  const struct sk_buff *skb)
{
	if (tt_probe_listens(probe))
		HIT(probe, (u64)skb, sk->sk_num, ntohs(sk->sk_dport), sk->sk_state);
}

static __maybe_unused void on_retransmit_err(void *probe, const struct sock *sk,
					     const struct sk_buff *skb, int err)
{
	on_retransmit(probe, sk, skb);
}

FIELDS(on_drop, HEX("skbaddr"), SYMBOL("location"), INT("reason"));
static __always_inline void on_drop(void *probe, struct sk_buff *skb, void *location,
				    enum skb_drop_reason reason)
{
	if (tt_probe_listens(probe))
		HIT(probe, (u64)skb, (u64)location, (int)reason);
}

static __maybe_unused void on_drop_sk(void *probe, struct sk_buff *skb, void *location,
				      enum skb_drop_reason reason, struct sock *sk)
{
	on_drop(probe, skb, location, reason);
}

static __maybe_unused void on_drop_const_sk(void *probe, struct sk_buff *skb, void *location,
					    enum skb_drop_reason reason, const struct sock *sk)
{
	on_drop(probe, skb, location, reason);
}

/* Work queues */

FIELDS(on_work, HEX("work"), SYMBOL("function"));
static __always_inline void on_work(void *probe, struct work_struct *work)
{
	if (tt_probe_listens(probe))
		HIT(probe, (u64)work, (u64)work->func);
}

static __maybe_unused void on_queued(void *probe, int cpu, struct pool_workqueue *pwq,
				     struct work_struct *work)
{
	on_work(probe, work);
}

static __maybe_unused void on_queued_unsigned(void *probe, unsigned int cpu,
					      struct pool_workqueue *pwq, struct work_struct *work)
{
	on_work(probe, work);
}

/* The work may be freed by now. */
static void on_work_done(void *probe, struct work_struct *work, work_func_t function)
{
	if (tt_probe_listens(probe))
		HIT(probe, (u64)work, (u64)function);
}

static const struct tt_known_tracepoint known[] = {
	KNOWN(sched_switch, on_switch),
	KNOWN(sched_waking, on_wake),
	KNOWN(sched_wakeup, on_wake),
	KNOWN(sched_wakeup_new, on_wake),
	KNOWN(sched_migrate_task, on_migrate),
	KNOWN(sched_process_fork, on_fork),
	KNOWN(sched_process_exec, on_exec),
	ROW(1, sched_process_exit, on_task, TT_CHOICE(on_task), TT_CHOICE(on_exit)),
	ROW(1, task_newtask, on_task, TT_CHOICE(on_new_task)),
	KNOWN(task_rename, on_rename),

	KNOWN(irq_handler_entry, on_irq_entry),
	KNOWN(irq_handler_exit, on_irq_exit),
	KNOWN(softirq_raise, on_softirq),
	PAIR_IF(1, softirq, on_softirq),
	PAIR_IF(TT_ARCH_TRACES_VECTORS, local_timer, on_vector),
	PAIR_IF(TT_ARCH_TRACES_SMP_VECTORS, reschedule, on_vector),
	PAIR_IF(TT_ARCH_TRACES_SMP_VECTORS, call_function, on_vector),
	PAIR_IF(TT_ARCH_TRACES_SMP_VECTORS, call_function_single, on_vector),
	PAIR_IF(TT_ARCH_TRACES_VECTORS, irq_work, on_vector),
	PAIR_IF(TT_ARCH_TRACES_TIMER, timer_interrupt, on_timer),
	PAIR_IF(TT_ARCH_TRACES_IPIS, ipi, on_ipi),

	KNOWN(sys_enter, on_sys_enter),
	KNOWN(sys_exit, on_sys_exit),

	BLOCK_ROW(block_bio_queue, on_bio),
	BLOCK_ROW(block_rq_insert, on_request),
	BLOCK_ROW(block_rq_issue, on_request),
	BLOCK_ROW(block_rq_complete, on_complete),

	KNOWN_IF(IS_ENABLED(CONFIG_NET), net_dev_queue, on_packet),
	KNOWN_IF(IS_ENABLED(CONFIG_NET), net_dev_xmit, on_sent),
	KNOWN_IF(IS_ENABLED(CONFIG_NET), netif_rx, on_packet),
	KNOWN_IF(IS_ENABLED(CONFIG_NET), netif_receive_skb, on_packet),
	KNOWN_IF(IS_ENABLED(CONFIG_NET), napi_poll, on_poll),
	ROW(IS_ENABLED(CONFIG_INET), tcp_retransmit_skb, on_retransmit, TT_CHOICE(on_retransmit),
	    TT_CHOICE(on_retransmit_err)),
	ROW(IS_ENABLED(CONFIG_NET), kfree_skb, on_drop, TT_CHOICE(on_drop), TT_CHOICE(on_drop_sk),
	    TT_CHOICE(on_drop_const_sk)),

	ROW(1, workqueue_queue_work, on_work, TT_CHOICE(on_queued), TT_CHOICE(on_queued_unsigned)),
	KNOWN(workqueue_execute_start, on_work),
	ROW(1, workqueue_execute_end, on_work, TT_CHOICE(on_work_done)),
	{ }
};

static const struct tt_known_tracepoint *find(const struct tt_known_tracepoint *row,
					      const char *name)
{
	while (row->name && strcmp(row->name, name))
		row++;
	return row->name ? row : NULL;
}

const struct tt_known_tracepoint *tt_known_tracepoint(const char *name, bool brief)
{
	if (brief)
		return find(tt_brief_tracepoints, name);
	return find(known, name) ?: find(tt_delay_tracepoints, name);
}
