// SPDX-License-Identifier: GPL-2.0
/* What a registered kprobe has become, as the kernel's text shows it. */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "arch/kprobe.h"
#include "probe/site/site.h"

enum tt_mechanism tt_site_mechanism(const struct kprobe *kp)
{
	kprobe_opcode_t text;
	u32 insn;

	if (READ_ONCE(kp->flags) & KPROBE_FLAG_GONE ||
	    copy_from_kernel_nofault(&text, kp->addr, sizeof(text)))
		return TT_MECH_NONE;
	insn = (__force u32)text;
	if (kp->flags & KPROBE_FLAG_FTRACE)
		return insn == tt_arch_text.nop ? TT_MECH_NONE : TT_MECH_FTRACE;
	if (insn == tt_arch_text.trap)
		return TT_MECH_TRAP;
	/* The probed instruction may be a branch itself. */
	if (tt_arch_is_branch(insn) && text != kp->opcode)
		return TT_MECH_BRANCH;
	return TT_MECH_NONE;
}

/*
 * The kernel decides for or against a branch at once, and patches the text
 * later. It notes the decision in a probe of its own, which shares a list with
 * all the probes at the site. Return that probe's flags if the decision was for
 * a branch, and otherwise 0.
 */
static u32 branch_flags(const struct kprobe *kp)
{
	const struct kprobe *other;
	u32 found = 0;

	rcu_read_lock();
	list_for_each_entry_rcu(other, &kp->list, list) {
		u32 flags = READ_ONCE(other->flags);

		if (flags & KPROBE_FLAG_OPTIMIZED)
			found = flags;
	}
	rcu_read_unlock();
	return found;
}

enum tt_mechanism tt_site_outlook(const struct kprobe *kp)
{
	enum tt_mechanism now = tt_site_mechanism(kp);

	return now == TT_MECH_TRAP && branch_flags(kp) ? TT_MECH_BRANCH : now;
}

static int nap(void)
{
	schedule_timeout_killable(1);
	return fatal_signal_pending(current) ? -EINTR : 0;
}

int tt_site_settle(const struct kprobe *kp)
{
	int err = 0;

	while (!err && branch_flags(kp) && tt_site_mechanism(kp) == TT_MECH_TRAP)
		err = nap();
	return err;
}

int tt_site_disarm(struct kprobe *kp)
{
	int err = disable_kprobe(kp);

	while (!err && branch_flags(kp) & KPROBE_FLAG_DISABLED)
		err = nap();
	/* The optimiser drops the flag first. This call waits for its lock. */
	return err ?: disable_kprobe(kp);
}

bool tt_ftrace_site_is_used(unsigned long ip)
{
	kprobe_opcode_t text;

	return !get_kernel_nofault(text, (kprobe_opcode_t *)ip) &&
	       (__force u32)text != tt_arch_text.nop;
}

/*
 * An ftrace site that another tracer uses looks armed even while all kprobes are
 * disarmed. So try a probe where only a kprobe would change the text.
 */
const char *tt_site_trouble(void)
{
	struct tt_site site = { .symbol = TT_PLAIN_FUNCTION };
	struct kprobe kp = { .post_handler = tt_stay_a_trap };	/* or this waits for the optimiser */
	bool armed;

	if (tt_site_register(&kp, &site))
		return NULL;
	armed = tt_site_mechanism(&kp) != TT_MECH_NONE;
	tt_site_unregister(&kp);
	return armed ? NULL : TT_DISARMED;
}
