/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_PROBES_GLUE_H
#define _TT_PROBES_GLUE_H

#include <linux/kprobes.h>

/**
 * struct tt_counting_probe - a kprobe that costs next to nothing but its mechanism
 * @kp: the probe, whose pre_handler is tt_count_hit()
 * @task: the one task whose hits count; others only read, so as not to disturb it
 * @hits: how often it ran for @task
 */
struct tt_counting_probe {
	struct kprobe kp;
	struct task_struct *task;
	unsigned long hits;
};

int tt_count_hit(struct kprobe *kp, struct pt_regs *regs);

/**
 * struct tt_call - what a return probe keeps from a call's entry to its return
 * @ticks: when it was entered
 * @sp: the stack pointer then
 * @outer_hooks: for the stack action
 * @parameters: the value of each $argN
 */
struct tt_call {
	u64 ticks;
	u64 sp;
	struct llist_node *outer_hooks;
	u64 parameters[];
};

/* The handlers of a struct tt_probe. A bare one has no argument, condition or action. */
int tt_record_bare_hit(struct kprobe *kp, struct pt_regs *regs);
int tt_record_hit(struct kprobe *kp, struct pt_regs *regs);
int tt_note_call(struct kretprobe_instance *ri, struct pt_regs *regs);
int tt_record_return(struct kretprobe_instance *ri, struct pt_regs *regs);

int tt_glue_init(void);
void tt_glue_exit(void);

#endif /* _TT_PROBES_GLUE_H */
