// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing in panic() calls a module before kdump starts, and most other reports
 * call none at all. But each begins with a printk(), so this taps the kernel's log.
 *
 * The tracepoint "console" sees every message as it is stored. It takes no trap on
 * the way to kdump, works under lockdown, and no switch of kprobes or ftrace disarms it.
 *
 * But where that tracepoint is of the _rcuidle kind, hooking it makes the kernel warn
 * at a printk() in an NMI. There, ftrace calls us from vprintk() instead.
 */
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/printk.h>
#include <trace/events/printk.h>

#include "arch/regs.h"
#include "crash/crash.h"
#include "crash/tap.h"
#include "lib/error.h"
#include "lib/tracepoint.h"
#include "ring/freeze.h"

enum kind { WARN, LOCKUP, HUNG_TASK, RCU_STALL, OOM, KINDS };

static const char * const names[KINDS] = { "warn", "lockup", "hung_task", "rcu_stall", "oom" };

/* The first message of each report starts with @start, and has @within after that. */
static const struct opening {
	enum kind kind;
	const char *start;
	const char *within;
} openings[] = {
	{ WARN,		"------------[ cut here ]", "" },
	{ WARN,		"WARNING: ", "" },
	{ LOCKUP,	"watchdog: ", "soft lockup" },
	{ LOCKUP,	"", "detected hard LOCKUP" },
	{ LOCKUP,	"BUG: workqueue lockup", "" },
	{ HUNG_TASK,	"INFO: task ", " blocked " },
	{ RCU_STALL,	"rcu: INFO: ", " stall" },
	{ RCU_STALL,	"INFO: rcu_tasks", " detected stalls" },
	{ OOM,		"", " invoked oom-killer: " },
};

#define CAUSE(kind)	BIT(TT_AT_REPORTS + (kind))

static unsigned int freeze_on;	/* the causes that stop the main rings */
static bool is_on;
static bool is_blind;		/* the kernel has refused the tap */

int tt_tap_parse(const char *list, unsigned int *causes)
{
	*causes = 0;
	while (*(list += strspn(list, ", \t\r\n"))) {
		int len = strcspn(list, ", \t\r\n"), kind = 0;

		if (is_blind)
			return tt_refuse(-EOPNOTSUPP, "freeze_on needs a kernel with " TT_TAP_NEEDS);
		while (kind < KINDS && (strncmp(names[kind], list, len) || names[kind][len]))
			kind++;
		if (kind == KINDS)
			return tt_refuse(-EINVAL, "freeze_on: \"%.*s\" is not warn, lockup, hung_task, rcu_stall or oom",
					 min(len, 32), list);
		*causes |= CAUSE(kind);
		list += len;
	}
	return 0;
}

const char *tt_tap_name(unsigned int cause)
{
	return cause >> TT_AT_REPORTS ? names[__ffs(cause) - TT_AT_REPORTS] : "";
}

static int set_freeze_on(const char *value, const struct kernel_param *kp)
{
	unsigned int causes;
	int err = tt_tap_parse(value, &causes);

	if (!err)
		WRITE_ONCE(freeze_on, causes);
	return err;
}

static int get_freeze_on(char *buf, const struct kernel_param *kp)
{
	int len = 0;

	for (int kind = 0; kind < KINDS; kind++)
		if (freeze_on & CAUSE(kind))
			len += sprintf(buf + len, "%s%s", len ? "," : "", names[kind]);
	return len + sprintf(buf + len, "\n");
}

static const struct kernel_param_ops freeze_on_ops = { .set = set_freeze_on, .get = get_freeze_on };
module_param_cb(freeze_on, &freeze_on_ops, NULL, 0644);
MODULE_PARM_DESC(freeze_on, "Freeze at these reports: warn,lockup,hung_task,rcu_stall,oom (default none)");

/* @text does not end with a NUL. */
static bool has(const char *text, size_t len, const char *start, const char *within)
{
	size_t skip = strlen(start);

	return len >= skip && !memcmp(text, start, skip) && strnstr(text + skip, within, len - skip);
}

/* The reports that any rings stop at. */
static unsigned int watched(void)
{
	unsigned int causes = READ_ONCE(freeze_on);

	tt_for_each_recordings_rings(rings)
		causes |= READ_ONCE(rings->stops_at);
	return causes & -CAUSE(0);
}

static bool wants_message(void)
{
	return oops_in_progress || watched();
}

static void on_report(enum kind kind)
{
	char mark[48];

	snprintf(mark, sizeof(mark), "timetrace freeze_on=%s", names[kind]);
	tt_freeze_stop_recordings(CAUSE(kind), mark);
	if (READ_ONCE(freeze_on) & CAUSE(kind))
		tt_crash_report_begins(mark);
}

/* A message without its level, or at least its start. This runs inside printk(), in any context. */
static void on_message(const char *text, size_t len)
{
	unsigned int causes = watched();

	/* Anyone with /dev/kmsg can say it, but panic() has set oops_in_progress by then. */
	if (oops_in_progress && irqs_disabled() && has(text, len, "Kernel panic - not syncing: ", ""))
		tt_crash_panic_begins(text, len);

	/* A trace that is dumped to the log may say anything. */
	if (!causes || has(text, len, pr_fmt(""), ""))
		return;
	for (const struct opening *o = openings; o < openings + ARRAY_SIZE(openings); o++)
		if (causes & CAUSE(o->kind) && has(text, len, o->start, o->within))
			on_report(o->kind);
}

#if !TT_CONSOLE_IS_RCUIDLE

static void on_console(void *unused, const char *text, size_t len)
{
	if (wants_message())
		on_message(text, len);
}

static int hook(void)
{
	return tt_tracepoint_hook(console, on_console, NULL);
}

static void unhook(void)
{
	tt_tracepoint_unhook(console, on_console, NULL);
}

#elif defined(CONFIG_PRINTK) && \
	(defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) || defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS))

#define TEXT_SIZE	256

static void on_vprintk(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *op,
		       struct ftrace_regs *fregs)
{
	const char *format = *(const char **)((void *)fregs + tt_arch_parameter_offset(0));
	void **second = (void *)fregs + tt_arch_parameter_offset(1);
	char text[TEXT_SIZE] __uninitialized;
	va_list args;
	size_t len;

	if (!wants_message())
		return;
	/* A va_list that is larger than a register is passed by its address. */
	va_copy(args, *(va_list *)(sizeof(args) > sizeof(*second) ? *second : second));
	len = vscnprintf(text, sizeof(text), printk_skip_headers(format), args);
	va_end(args);
	on_message(text, len - (len && text[len - 1] == '\n'));
}
NOKPROBE_SYMBOL(on_vprintk);

/*
 * Even arm64's plain call passes the parameters. Asking for all registers would leave a
 * stale flag on the site, if we were unloaded while ftrace is switched off.
 */
static struct ftrace_ops ops = { .func = on_vprintk };

static int hook(void)
{
	int err = ftrace_set_filter_ip(&ops, (unsigned long)vprintk, 0, 0) ?:
		  register_ftrace_function(&ops);

	if (err)
		ftrace_free_filter(&ops);
	return err;
}

static void unhook(void)
{
	unregister_ftrace_function(&ops);
	ftrace_free_filter(&ops);
}

#else
#define hook()		(-EOPNOTSUPP)
#define unhook()	((void)0)
#endif

int tt_tap_init(void)
{
	int err = hook();

	/* A panic has its notifier too, but nothing else would see a report. */
	if (err && freeze_on) {
		pr_err("not loaded: freeze_on cannot watch the kernel's log (%pe)\n", ERR_PTR(err));
		return err;
	}
	is_on = !err;
	is_blind = err;
	return err == -ENOMEM ? err : 0;
}

void tt_tap_exit(void)
{
	if (is_on)
		unhook();
}

bool tt_tap_is_on(void)
{
	return is_on;
}
