// SPDX-License-Identifier: GPL-2.0
#include "probe/site/callee.h"

/*
 * An interrupt counts in preempt_count() only from within irq_enter() to within irq_exit(). The
 * latter goes on to run softirqs and wake tasks, and then the interrupted task may be preempted.
 */
static const char * const around_interrupts[] = {
	"irq_enter", "irq_enter_rcu", "irq_exit", "irq_exit_rcu", "preempt_schedule_irq",
	"raw_irqentry_exit_cond_resched", "dynamic_irqentry_exit_cond_resched",
	"replay_soft_interrupts", "__replay_soft_interrupts", "__hrtimer_rearm_deferred",
};

static bool is_around_interrupts(const char *name)
{
	return match_string(around_interrupts, ARRAY_SIZE(around_interrupts), name) >= 0 ||
	       str_has_prefix(name, "fred_sysvec_");
}

enum tt_callee_role tt_callee_at(unsigned long address, const struct tt_blacklist *blacklist,
				 struct tt_symbol *room, unsigned long *ip)
{
	const char *why;

	if (!tt_symbol_at(address, room) || room->start != address || tt_is_cold(room) ||
	    tt_switches_tasks(room->name) || tt_rule_on(room, ip, &why) || !*ip ||
	    tt_blacklist_has(blacklist, address) || tt_blacklist_has_original(blacklist, room->name))
		return TT_LEFT_ALONE;
	return is_around_interrupts(room->name) ? TT_INTERRUPTS_CALLER : TT_ORDINARY;
}
