// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing in panic() calls a module before kdump starts, and most other reports
 * call none at all. But each begins with a printk(), and tap.c shows us every
 * message before any console prints it.
 */
#include <linux/module.h>
#include <linux/string.h>

#include "crash/crash.h"
#include "crash/detect.h"
#include "crash/tap.h"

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

static unsigned long freeze_on;	/* a bit for each kind */
static bool is_blind;		/* the kernel has refused the tap */

static int set_freeze_on(const char *value, const struct kernel_param *kp)
{
	unsigned long kinds = 0;

	if (is_blind && value[strspn(value, ", \t\r\n")]) {
		pr_err("freeze_on needs a kernel with " TT_TAP_NEEDS "\n");
		return -EOPNOTSUPP;
	}
	while (*(value += strspn(value, ", \t\r\n"))) {
		int len = strcspn(value, ", \t\r\n"), kind = 0;

		while (kind < KINDS && (strncmp(names[kind], value, len) || names[kind][len]))
			kind++;
		if (kind == KINDS) {
			pr_err("freeze_on: \"%.*s\" is not warn, lockup, hung_task, rcu_stall or oom\n",
			       min(len, 32), value);
			return -EINVAL;
		}
		kinds |= BIT(kind);
		value += len;
	}
	WRITE_ONCE(freeze_on, kinds);
	return 0;
}

static int get_freeze_on(char *buf, const struct kernel_param *kp)
{
	unsigned int kind;
	int len = 0;

	for_each_set_bit(kind, &freeze_on, KINDS)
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

static bool wants_message(void)
{
	return oops_in_progress || READ_ONCE(freeze_on);
}

/* This runs inside printk(), in any context. */
static void on_message(const char *text, size_t len)
{
	unsigned long kinds = READ_ONCE(freeze_on);

	/* Anyone with /dev/kmsg can say it, but panic() has set oops_in_progress by then. */
	if (oops_in_progress && irqs_disabled() && has(text, len, "Kernel panic - not syncing: ", ""))
		tt_crash_panic_begins(text, len);

	/* A trace that is dumped to the log may say anything. */
	if (!kinds || has(text, len, pr_fmt(""), ""))
		return;
	for (const struct opening *o = openings; o < openings + ARRAY_SIZE(openings); o++)
		if (kinds & BIT(o->kind) && has(text, len, o->start, o->within))
			tt_crash_report_begins(names[o->kind]);
}

int tt_detect_init(void)
{
	static const struct tt_listener listener = { .wants = wants_message, .hear = on_message };
	int err = tt_tap_start(&listener);

	/* A panic has its notifier too, but nothing else would see a report. */
	if (err && freeze_on) {
		pr_err("not loaded: freeze_on cannot watch the kernel's log (%pe)\n", ERR_PTR(err));
		return err;
	}
	is_blind = err;
	return err == -ENOMEM ? err : 0;
}

void tt_detect_exit(void)
{
	tt_tap_stop();
}
