// SPDX-License-Identifier: GPL-2.0
/*
 * The tracepoint "console" sees every message as it is stored. It takes no trap on
 * the way to kdump, works under lockdown, and no switch of kprobes or ftrace disarms it.
 *
 * But where that tracepoint is of the _rcuidle kind, hooking it makes the kernel warn
 * at a printk() in an NMI. There, ftrace calls us from vprintk() instead.
 */
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/printk.h>
#include <trace/events/printk.h>

#include "arch/regs.h"
#include "crash/tap.h"
#include "lib/tracepoint.h"

static const struct tt_listener *listener;

#if !TT_CONSOLE_IS_RCUIDLE

static void on_console(void *unused, const char *text, size_t len)
{
	if (listener->wants())
		listener->hear(text, len);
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

	if (!listener->wants())
		return;
	/* A va_list that is larger than a register is passed by its address. */
	va_copy(args, *(va_list *)(sizeof(args) > sizeof(*second) ? *second : second));
	len = vscnprintf(text, sizeof(text), printk_skip_headers(format), args);
	va_end(args);
	listener->hear(text, len - (len && text[len - 1] == '\n'));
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

int tt_tap_start(const struct tt_listener *new)
{
	int err;

	listener = new;
	err = hook();
	if (err)
		listener = NULL;
	return err;
}

void tt_tap_stop(void)
{
	if (listener)
		unhook();
	listener = NULL;
}

bool tt_tap_is_on(void)
{
	return READ_ONCE(listener);
}
