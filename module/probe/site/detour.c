// SPDX-License-Identifier: GPL-2.0
/*
 * A branch's detour and ftrace_regs_caller() save all registers, and restore them all.
 * On ppc64 one of those points to the CPU's own data. If the task is preempted in
 * between and moves, it goes on with the other CPU's pointer. A trap has no such fault.
 */
#include "arch/kprobe.h"
#include "arch/unwind.h"
#include "probe/site/detour.h"
#include "probe/site/site.h"
#include "probe/site/symbol.h"

/*
 * Hooked calls return through a kprobe of the kernel's own, which this keeps a trap.
 * It stays until the module goes, since a call can outlast its probe.
 */
static struct kprobe trampoline_pin;

static bool is_unsafe(const char *detour)
{
	return tt_arch_restores_cpu_pointer(tt_symbol_address(detour));
}

bool tt_detours_are_unsafe(void)
{
	static enum { UNKNOWN, SAFE, UNSAFE } verdict;

	if (!IS_ENABLED(CONFIG_PREEMPTION) || !tt_arch_text.has_cpu_pointer || num_possible_cpus() == 1)
		return false;
	if (READ_ONCE(verdict) == UNKNOWN)
		WRITE_ONCE(verdict, is_unsafe("optprobe_template_entry") ||
				    is_unsafe("ftrace_regs_caller") ? UNSAFE : SAFE);
	return READ_ONCE(verdict) == UNSAFE;
}

/* Behind the ftrace site, a return is hooked after the function graph has run, and so stays. */
bool tt_must_trap(const struct kprobe *kp, bool hooks_returns)
{
	if (hooks_returns && kp->flags & KPROBE_FLAG_FTRACE && tt_arch_text.graph_unhooks &&
	    tt_arch_text.entry_follows_site)
		return true;
	return tt_detours_are_unsafe();
}

int tt_pin(struct kprobe *pin, void *addr)
{
	int err;

	*pin = (struct kprobe){
		.addr = addr, .post_handler = tt_stay_a_trap, .flags = KPROBE_FLAG_DISABLED,
	};
	err = register_kprobe(pin);
	if (err)
		pin->addr = NULL;
	return err;
}

static int pin_trampoline(void)
{
	if (!tt_detours_are_unsafe() || trampoline_pin.addr)
		return 0;
	return tt_pin(&trampoline_pin, (void *)tt_symbol_address(TT_TRAMPOLINE));
}

/*
 * register_kretprobe() takes neither a post_handler nor an address behind the ftrace
 * site. So only the kprobe within it is registered anew, and its pool stays.
 */
int tt_make_trap(struct kprobe *kp, bool hooks_returns)
{
	kprobe_opcode_t *addr = kp->addr + kprobe_ftrace(kp);

	tt_site_unregister(kp);
	kp->addr = addr;
	kp->flags = KPROBE_FLAG_DISABLED;
	kp->post_handler = tt_stay_a_trap;
	return (hooks_returns ? pin_trampoline() : 0) ?: register_kprobe(kp);
}

void tt_detours_exit(void)
{
	if (trampoline_pin.addr)
		unregister_kprobe(&trampoline_pin);
}
