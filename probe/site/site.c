// SPDX-License-Identifier: GPL-2.0
/*
 * Putting a kprobe on a place in the kernel's text, and seeing what it became.
 *
 * The only symbol look-up that a module is offered is the one inside
 * register_kprobe(). So a probe is first registered disabled, which finds the
 * address and touches no text, then checked, and only then armed.
 */
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "probe/site/site.h"
#include "arch/kprobes.h"

const char *tt_mechanism_name(enum tt_mechanism mechanism)
{
	static const char * const names[] = {
		[TT_MECH_NONE] = "none",
		[TT_MECH_TRAP] = "trap",
		[TT_MECH_BRANCH] = "branch",
		[TT_MECH_FTRACE] = "ftrace",
	};

	return names[mechanism];
}

enum tt_mechanism tt_site_mechanism(const struct kprobe *kp)
{
	kprobe_opcode_t text;
	u32 insn;

	if (READ_ONCE(kp->flags) & KPROBE_FLAG_GONE ||
	    copy_from_kernel_nofault(&text, kp->addr, sizeof(text)))
		return TT_MECH_NONE;
	insn = (__force u32)text;
	if (kp->flags & KPROBE_FLAG_FTRACE)
		return insn == TT_INSN_NOP ? TT_MECH_NONE : TT_MECH_FTRACE;
	if (insn == TT_INSN_TRAP)
		return TT_MECH_TRAP;
	/* The probed instruction may be a branch itself. */
	if (tt_insn_is_branch(insn) && text != kp->opcode)
		return TT_MECH_BRANCH;
	return TT_MECH_NONE;
}

/*
 * The kernel decides for or against a branch at once, and patches the text
 * later. It notes the decision in a probe of its own, on whose list are all
 * those at the site. Return that probe's flags if it is for a branch, or 0.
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
	/* The optimiser drops the flag first. This waits for its lock. */
	return err ?: disable_kprobe(kp);
}

/*
 * Built in, our text has no bounds, and only the names tell. What they miss is
 * as harmless as the kernel functions that we call: a probe that is hit inside
 * a handler is skipped, and counted as missed.
 */
static bool is_own_text(const void *addr)
{
	char name[sizeof("__tt_")];

	if (__is_defined(MODULE))
		return within_module((unsigned long)addr, THIS_MODULE);
	scnprintf(name, sizeof(name), "%ps", addr);
	return str_has_prefix(name, "tt_") || str_has_prefix(name, "__tt_");
}

/*
 * What a trap runs on its way in and out, the sanitisers' hooks and the
 * assembly that switches stacks are not all on the kernel's blacklist, and a
 * probe there can crash. All of it is built without an ftrace site, which is
 * why kprobe_events refuses every such function. But so is lib/, where probes
 * are safe and useful. The dangerous ones are in arch/, kernel/ and mm/, which
 * are linked ahead of fs/. A function's cold part has no site of its own.
 */
static bool is_shielded(unsigned long start, const char *name)
{
#ifdef CONFIG_DYNAMIC_FTRACE
	struct ftrace_ops none = {};

	if (start >= (unsigned long)filp_open || strchr(name, '[') || strstr(name, ".cold"))
		return false;
	/* Taking it out of an empty filter fails with ENOENT if it has a site. */
	return ftrace_set_filter_ip(&none, start, 1, 0) == -EINVAL;
#else
	return false;
#endif
}

/*
 * Check the address that the kernel has found for @symbol and @offset. If it has
 * not @accepted the probe, only look for a better reason than its error gives.
 */
static int vet(const struct kprobe *kp, bool accepted, bool is_return, const char *symbol,
	       unsigned long offset, const char **why)
{
	char *name = kmalloc(KSYM_SYMBOL_LEN, GFP_KERNEL);
	unsigned long within;
	int err = -EINVAL;

	if (!name) {
		*why = "out of memory";
		return -ENOMEM;
	}
	sprint_symbol(name, (unsigned long)kp->addr);

	if (sscanf(strchrnul(name, '+'), "+%lx/", &within) != 1) {
		*why = "no function has code at that address or offset";
	} else if (symbol && within < offset && strcmp(symbol, "_text") && strcmp(symbol, "_stext")) {
		*why = "the offset is past the end of the function";
		err = -ERANGE;
	} else if (is_own_text(kp->addr)) {
		*why = "timetrace cannot probe itself";
	} else if (!accepted) {
		err = 0;
	} else if (is_shielded((unsigned long)kp->addr - within, name)) {
		*why = "the kernel keeps tracers out of this function (notrace), and a probe there can crash it";
	} else if (tt_insn_holds_reservation(kp)) {
		*why = "inside an atomic sequence (larx to stcx.), which would never finish";
	} else if (tt_insn_upsets_ftrace(kp, within)) {
		*why = "just before a module's ftrace site, where a probe makes this kernel's ftrace fail";
	} else if (is_return && (!tt_can_hook_return(kp, within) || tt_insn_branch_is_fatal(kp))) {
		*why = "a return probe needs the entry of a function";
	} else {
		err = 0;
	}
	kfree(name);
	return err;
}

/* Why register_kprobe() or register_kretprobe() gave @err. */
static const char *explain(int err, const struct kprobe *kp, bool is_return)
{
	switch (err) {
	case -ENOENT:
		return "no such symbol in the kernel or a loaded module, or no code at that offset";
	case -EILSEQ:
		return "not the start of an instruction that can be probed";
	case -ENOMEM:
		return "out of memory";
	case -EOPNOTSUPP:
		return "this kernel lacks that kind of probe";
	case -EINVAL:
		if (is_return && (!kp->addr || !kp->symbol_name))
			return "a return probe needs the entry of a function that the kernel lets it probe";
		return "the kernel allows no probe there (not code, blacklisted, or an instruction that it patches or cannot step)";
	default:
		return "the kernel refused the probe";
	}
}

void tt_stay_a_trap(struct kprobe *kp, struct pt_regs *regs, unsigned long flags)
{
}
NOKPROBE_SYMBOL(tt_stay_a_trap);

/* @rp is NULL, or the return probe that holds @kp. */
static int place(struct kprobe *kp, struct kretprobe *rp, const char *symbol,
		 unsigned long offset, const char **why)
{
	int err;

	/* register_kprobe() leaves this check to its callers. */
	err = security_locked_down(LOCKDOWN_KPROBES);
	if (err) {
		*why = "the kernel is locked down, which forbids probes";
		return err;
	}
	if (!IS_ALIGNED(offset, sizeof(kprobe_opcode_t))) {
		*why = explain(-EILSEQ, kp, rp);
		return -EILSEQ;
	}
	if (symbol ? offset > INT_MAX : !offset) {
		*why = "no code at that offset";
		return -ERANGE;
	}

	kp->symbol_name = symbol;
	kp->offset = symbol ? offset : 0;
	kp->addr = symbol ? NULL : (kprobe_opcode_t *)offset;
	kp->flags = KPROBE_FLAG_DISABLED;
	err = rp ? register_kretprobe(rp) : register_kprobe(kp);
	if (err)
		*why = explain(err, kp, rp);
	kp->symbol_name = NULL;
	kp->offset = 0;
	if (kp->addr && (err == -EINVAL || err == -EILSEQ))
		return vet(kp, false, rp, symbol, offset, why) ?: err;
	if (err)
		return err;

	err = vet(kp, true, rp, symbol, offset, why);
	if (err)
		goto unregister;

	if (tt_insn_branch_is_fatal(kp) && !kp->post_handler) {
		/* The kernel looks at post_handler only when it registers. */
		unregister_kprobe(kp);
		kp->post_handler = tt_stay_a_trap;
		return place(kp, NULL, symbol, offset, why);
	}

	err = enable_kprobe(kp);
	if (!err)
		return 0;
	*why = "the kernel could not arm the probe";
unregister:
	if (rp)
		unregister_kretprobe(rp);
	else
		unregister_kprobe(kp);
	return err;
}

int tt_site_register(struct kprobe *kp, const char *symbol, unsigned long offset,
		     const char **why)
{
	return place(kp, NULL, symbol, offset, why);
}

int tt_site_register_return(struct kretprobe *rp, const char *symbol,
			    unsigned long offset, const char **why)
{
	return place(&rp->kp, rp, symbol, offset, why);
}
