// SPDX-License-Identifier: GPL-2.0
/*
 * Placing a kprobe safely.
 *
 * The only look-up by name that a module is offered is the one inside
 * register_kprobe(). So a probe is first registered disabled, which finds the
 * address and touches no text. Then it is checked, and only then armed.
 */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "arch/kprobe.h"
#include "common/parse/scan.h"
#include "lib/compat.h"
#include "probe/site/detour.h"
#include "probe/site/namesake.h"
#include "probe/site/rule.h"
#include "probe/site/site.h"

#define NOT_AN_ENTRY	"a return probe needs the entry of a function"
#define NO_SUCH_SYMBOL	"no such symbol in the kernel or a loaded module, or no code at that offset"

/**
 * struct attempt - a probe on its way to a site
 * @site: what was asked for
 * @kp: the probe
 * @rp: the return probe that holds @kp, or NULL
 * @arm: enable the probe at the end
 * @moved: the probe was meant for the ftrace site, and is on the instruction behind it
 * @ftrace_ip: the function's ftrace site, or 0
 * @name: the site's symbol without any "MODULE:"; NULL for an address
 * @address: where the probe is to go, if the kernel is not to look up a name
 * @function: where the kernel has found that to be
 * @nlast: how many of the places that the site may mean are in a module's last function
 * @in_last: one of those
 */
struct attempt {
	struct tt_site *site;
	struct kprobe *kp;
	struct kretprobe *rp;
	bool arm;
	bool moved;
	unsigned long ftrace_ip;
	const char *name;
	unsigned long address;
	struct tt_symbol function;
	unsigned int nlast;
	unsigned long in_last;
};

static int refuse(struct attempt *a, int err, const char *why)
{
	a->site->why = why;
	return err;
}

/* Built in, our text has no bounds. What the names miss, the rule refuses as notrace. */
static bool is_own(const struct tt_symbol *function)
{
	if (__is_defined(MODULE))
		return within_module(function->start, THIS_MODULE);
	return str_has_prefix(function->name, "tt_") || str_has_prefix(function->name, "__tt_");
}

bool tt_is_text_base(const char *name)
{
	return !strcmp(name, "_text") || !strcmp(name, "_stext");
}

/* Find the function that holds the probe's address, and check that it is the one meant. */
static int locate(struct attempt *a)
{
	unsigned long addr = (unsigned long)a->kp->addr;
	struct tt_symbol *function = &a->function;

	if (!tt_symbol_at(addr, function))
		return refuse(a, -EINVAL, "no function has code at that address or offset");
	if (a->name && function->module && str_has_prefix(a->site->symbol, TT_VMLINUX ":"))
		return refuse(a, -ENOENT, NO_SUCH_SYMBOL);
	if (a->name && !tt_is_text_base(a->name) && addr - function->start < a->site->offset)
		return refuse(a, -ERANGE, "the offset is past the end of the function");
	if (is_own(function))
		return refuse(a, -EINVAL, "timetrace cannot probe itself");
	return 0;
}

/*
 * ppc64 moves a probe at offset 0 on to an ftrace site within 16 bytes, even to
 * that of the next function. Another name alone may be just an alias.
 */
static bool has_strayed(const struct attempt *a, const char *symbol)
{
	const struct tt_symbol *function = &a->function;

	return symbol && !a->site->offset && (unsigned long)a->kp->addr != function->start &&
	       strcmp(a->name, function->name) && tt_symbol_address(symbol) != function->start;
}

static bool is_at_entry(const struct attempt *a)
{
	if (a->moved)
		return true;
	return a->kp->flags & KPROBE_FLAG_ON_FUNC_ENTRY && !tt_is_cold(&a->function) &&
	       tt_arch_is_entry(a->kp, a->function.start);
}

static bool must_trap(const struct attempt *a)
{
	return a->arm && a->site->is_users && tt_must_trap(a->kp, a->rp);
}

/* Check a site that the kernel has accepted. */
static int vet(struct attempt *a, const char *symbol)
{
	const char *why;
	int err = locate(a);

	if (err)
		return err;
	if (has_strayed(a, symbol))
		return refuse(a, -EINVAL, "the function is too short for the kernel to place a probe in it");
	err = tt_rule_on(&a->function, &a->ftrace_ip, &a->site->why);
	if (err)
		return err;
	why = tt_arch_objection(a->kp, (unsigned long)a->kp->addr - a->function.start);
	if (why)
		return refuse(a, -EINVAL, why);
	if (a->rp && (!is_at_entry(a) || tt_arch_branch_is_fatal(a->kp)))
		return refuse(a, -EINVAL, NOT_AN_ENTRY);
	if (kprobe_ftrace(a->kp) && must_trap(a))
		return tt_arch_text.entry_follows_site ? 0 : refuse(a, -EINVAL, TT_UNSAFE_DETOURS);
	why = a->rp && a->ftrace_ip ? tt_rule_against_returns() : NULL;
	return why ? refuse(a, -EBUSY, why) : 0;
}

/* Find the reason why register_kprobe() or register_kretprobe() gave @err. */
static int explain(struct attempt *a, int err)
{
	int better = a->kp->addr && (err == -EINVAL || err == -EILSEQ) ? locate(a) : 0;

	switch (better ? 0 : err) {
	case 0:
		return better;
	case -ENOENT:
		return refuse(a, err, NO_SUCH_SYMBOL);
	case -EILSEQ:
		return refuse(a, err, "not the start of an instruction that can be probed");
	case -ENOMEM:
		return refuse(a, err, "out of memory");
	case -EOPNOTSUPP:
		return refuse(a, err, "this kernel lacks that kind of probe");
	case -EINVAL:
		if (a->kp->addr && !a->function.module && !tt_is_kernel_text(a->function.start))
			return refuse(a, err, "that is a variable, or code that the kernel freed after booting (__init)");
		if (a->rp && (!a->kp->addr || !a->name))
			return refuse(a, err, NOT_AN_ENTRY " that the kernel lets it probe");
		return refuse(a, err, "the kernel allows no probe there (not code, blacklisted, or an instruction that it patches or cannot step)");
	default:
		return refuse(a, err, "the kernel refused the probe");
	}
}

/* Count @addr in @a->nlast, and note it, if it is in the last function of a module. */
static void note_if_last(struct attempt *a, unsigned long addr)
{
	struct tt_symbol *function = &a->function;
	u8 next;

	if (tt_symbol_at(addr, function) && function->module &&
	    get_kernel_nofault(next, (u8 *)(function->start + function->size))) {
		a->nlast++;
		a->in_last = addr;
	}
}

static bool note_namesake(const char *module, const char *name, unsigned long addr, void *data)
{
	struct attempt *a = data;

	note_if_last(a, addr + a->site->offset);
	return false;
}

/*
 * Where instructions vary in length, the kernel decodes the whole function to see
 * whether a probe can be a branch, even for a disabled probe. It takes a module's
 * last function to include the padding up to the end of the page, and oopses if an
 * "instruction" of that padding reaches into the unmapped page that follows. So
 * this check must come before registering. An ftrace site is never decoded.
 */
static bool kernel_would_overrun(struct attempt *a, const char *symbol)
{
	struct tt_symbol *function = &a->function;
	const char *why;

	if (!IS_ENABLED(CONFIG_OPTPROBES) || sizeof(kprobe_opcode_t) > 1)
		return false;
	/* The kernel may take any of the namesakes. To ask it would register a kprobe too. */
	a->nlast = 0;
	if (symbol)
		tt_for_module_namesakes(symbol, note_namesake, a);
	else
		note_if_last(a, a->address);
	if (a->nlast != 1)
		return a->nlast;
	return !tt_symbol_at(a->in_last, function) || tt_is_cold(function) ||
	       tt_rule_on(function, &a->ftrace_ip, &why) ||
	       (a->in_last != function->start && a->in_last != a->ftrace_ip);
}

void tt_stay_a_trap(struct kprobe *kp, struct pt_regs *regs, unsigned long flags)
{
}
NOKPROBE_SYMBOL(tt_stay_a_trap);

/* A glob can have hundreds of refused sites, and each would take a whole grace period. */
static void unregister(struct kprobe *kp, struct kretprobe *rp)
{
	rcu_expedite_gp();
	if (rp)
		unregister_kretprobe(rp);
	else
		unregister_kprobe(kp);
	rcu_unexpedite_gp();
}

void tt_site_unregister(struct kprobe *kp)
{
	unregister(kp, NULL);
}

/*
 * A kprobe that is armed and disarmed on an ftrace site while ftrace is switched
 * off leaves a stale flag there, for which ftrace later shuts itself down. The
 * switch is not exported, so read it as a user would.
 */
static bool ftrace_is_off(void)
{
	struct file *file = filp_open("/proc/sys/kernel/ftrace_enabled", O_RDONLY, 0);
	char value = '1';
	loff_t pos = 0;

	if (IS_ERR(file))
		return false;
	kernel_read(file, &value, 1, &pos);
	filp_close(file, NULL);
	return value == '0';
}

static int check_ftrace(struct attempt *a)
{
	if (a->site->ftrace_may_be_off || !ftrace_is_off())
		return 0;
	return refuse(a, -ENODEV, TT_FTRACE_OFF);
}

static int make_trap(struct attempt *a)
{
	const char *why;
	int err;

	a->moved = kprobe_ftrace(a->kp);
	err = tt_make_trap(a->kp, a->rp);
	if (err)
		return explain(a, err);
	why = tt_arch_objection(a->kp, (unsigned long)a->kp->addr - a->function.start);
	return why ? refuse(a, -EINVAL, why) : 0;
}

/* @symbol is what the kernel is to look up, or NULL. */
static int place(struct attempt *a, const char *symbol)
{
	struct kprobe *kp = a->kp;
	const char *why;
	int err;

	if (kernel_would_overrun(a, symbol))
		return refuse(a, -EINVAL, "this is a module's last function, where the kernel can oops while it prepares a probe");

	a->moved = false;
	kp->symbol_name = symbol;
	kp->offset = symbol ? a->site->offset : 0;
	kp->addr = symbol ? NULL : (kprobe_opcode_t *)a->address;
	kp->flags = KPROBE_FLAG_DISABLED;
	err = a->rp ? register_kretprobe(a->rp) : register_kprobe(kp);
	kp->symbol_name = NULL;
	kp->offset = 0;
	if (err)
		return explain(a, err);

	err = vet(a, symbol);
	if (!err && tt_arch_branch_is_fatal(kp) && !kp->post_handler) {
		/* The kernel looks at post_handler only when it registers. */
		unregister(kp, NULL);
		kp->post_handler = tt_stay_a_trap;
		return place(a, symbol);
	}
	if (!err && must_trap(a))
		err = make_trap(a);
	if (!err && (kprobe_ftrace(kp) || !a->arm) && a->ftrace_ip)
		err = check_ftrace(a);
	if (!err && a->arm && (kprobe_ftrace(kp) || !a->site->arms_later) && enable_kprobe(kp))
		err = refuse(a, -EBUSY, "the kernel could not arm the probe");
	/* The function graph may have come since vet(). The probe hooks nothing until it listens. */
	why = !err && a->rp && kprobe_ftrace(kp) ? tt_rule_against_returns() : NULL;
	if (why)
		err = refuse(a, -EBUSY, why);
	if (err)
		unregister(kp, a->rp);
	return err;
}

/* The first symbol of a name may be a variable, or code that has been freed. */
static int place_by_name(struct attempt *a)
{
	const char *symbol = a->site->symbol;
	int err = place(a, symbol + str_has_prefix(symbol, TT_VMLINUX ":"));
	char *in_module;

	if (!err || a->name != symbol || tt_is_kernel_text((unsigned long)a->kp->addr))
		return err;
	in_module = tt_module_namesake(symbol);
	if (in_module)
		err = place(a, in_module);
	kfree(in_module);
	return err;
}

/* The kernel knows only the first function of a name, so do for another what it does for that. */
static int place_by_number(struct attempt *a)
{
	struct tt_site *site = a->site;
	unsigned long start;
	int err;

	if (!tt_first_namesake(site->symbol, &a->function))
		return refuse(a, -ENOENT, "there are not that many functions of that name");
	start = a->function.start;
	err = tt_rule_on(&a->function, &a->ftrace_ip, &site->why);
	if (err)
		return err;
	if (!site->offset && a->ftrace_ip && IS_ENABLED(CONFIG_KPROBES_ON_FTRACE))
		a->address = a->ftrace_ip;
	else
		a->address = start + (site->offset ?: tt_arch_local_entry(start));
	return place(a, NULL);
}

/*
 * The ftrace site of a function, or that it has none, found without a kprobe. On x86,
 * register_kprobe() decodes every jump label, which takes a millisecond.
 * Returns 1 in every case that is not plain, for place() to look into.
 */
static int find_entry(struct attempt *a)
{
	struct tt_symbol *function = &a->function;
	struct tt_site *site = a->site;
	int err;

	if (!site->blacklist || !site->symbol || site->offset ||
	    tt_blacklist_has_original(site->blacklist, site->symbol) ||
	    !tt_first_namesake(site->symbol, function) || is_own(function) ||
	    tt_is_cold(function) || tt_blacklist_has(site->blacklist, function->start))
		return 1;
	err = tt_rule_on(function, &a->ftrace_ip, &site->why);
	if (err)
		return err;

	site->unregistered = true;
	a->kp->addr = (void *)function->start;
	if (!a->ftrace_ip)
		return 0;
	if (IS_ENABLED(CONFIG_KPROBES_ON_FTRACE))
		a->kp->addr = (void *)a->ftrace_ip;
	a->kp->flags = KPROBE_FLAG_FTRACE | KPROBE_FLAG_ON_FUNC_ENTRY;
	return check_ftrace(a);
}

static void add_warning(struct attempt *a)
{
	const struct tt_symbol *function = &a->function;
	struct tt_site *site = a->site;

	if (site->place.addr - function->start < tt_arch_local_entry(function->start))
		snprintf(site->remark, site->remark_size,
			 "most calls enter %.48s at +%u, and so skip this probe",
			 function->name, tt_arch_local_entry(function->start));
}

static void add_hint(struct attempt *a)
{
	char *clone = a->function.name;

	if (a->name && tt_find_clone(a->name, clone, sizeof(a->function.name)))
		snprintf(a->site->remark, a->site->remark_size, "the compiler has renamed %.48s to %s",
			 a->name, clone);
}

static void describe(struct attempt *a)
{
	unsigned long addr = a->moved ? a->ftrace_ip : (unsigned long)a->kp->addr;
	struct tt_site *site = a->site;

	site->place = (struct tt_place){ addr, a->function.start, a->function.size, is_at_entry(a) };
	/* Where kprobes cannot go onto an ftrace site, the function's start stands for it. */
	if (addr == (IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) ? a->ftrace_ip : a->function.start))
		site->ftrace_ip = a->ftrace_ip;
}

bool tt_site_may_be_entry(const struct tt_site *site)
{
	return !site->symbol || site->offset <= tt_arch_text.last_ftrace_offset ||
	       tt_is_text_base(site->symbol);
}

static int check_request(struct attempt *a)
{
	const struct tt_site *site = a->site;
	int err = security_locked_down(LOCKDOWN_KPROBES);

	/* register_kprobe() leaves this check to its callers. */
	if (err)
		return refuse(a, err, "the kernel is locked down, which forbids probes");
	if (!IS_ALIGNED(site->offset, sizeof(kprobe_opcode_t)))
		return explain(a, -EILSEQ);
	if (site->symbol ? site->offset > INT_MAX : !site->offset)
		return refuse(a, -ERANGE, "no code at that offset");
	if (!site->symbol || site->is_unique || tt_is_text_base(site->symbol))
		return 0;
	if (tt_is_ambiguous(site->symbol, site->remark, site->remark ? site->remark_size : 0))
		return refuse(a, -EINVAL, "several functions have that name; choose one as MODULE:NAME or NAME$N");
	if (site->remark)
		*site->remark = '\0';
	return 0;
}

static int attempt(struct kprobe *kp, struct kretprobe *rp, struct tt_site *site, bool arm)
{
	struct attempt *a = kmalloc(sizeof(*a), GFP_KERNEL);
	int err;

	if (!a) {
		site->why = "out of memory";
		return -ENOMEM;
	}
	a->site = site;
	a->kp = kp;
	a->rp = rp;
	a->arm = arm;
	a->moved = false;
	a->address = site->offset;
	a->name = site->symbol ? tt_unqualified(site->symbol) : NULL;

	err = check_request(a) ?: find_entry(a);
	if (err > 0 && site->symbol && tt_namesake_number(site->symbol))
		err = place_by_number(a);
	else if (err > 0)
		err = site->symbol ? place_by_name(a) : place(a, NULL);
	if (!err)
		describe(a);
	if (!err && site->remark)
		add_warning(a);
	else if (err == -ENOENT && site->remark)
		add_hint(a);
	kfree(a);
	return err;
}

int tt_site_register(struct kprobe *kp, struct tt_site *site)
{
	return attempt(kp, NULL, site, true);
}

int tt_site_find(struct kprobe *kp, struct tt_site *site)
{
	return attempt(kp, NULL, site, false);
}

int tt_site_register_return(struct kretprobe *rp, struct tt_site *site)
{
	return attempt(&rp->kp, rp, site, true);
}
