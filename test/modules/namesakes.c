// SPDX-License-Identifier: GPL-2.0
/* Functions whose names or nature make them hard to probe. Writing the parameter calls them. */
#include <linux/module.h>

static unsigned long calls;

/* A variable of the kernel's has this name. */
static noinline __used void log_buf_len(void)
{
	WRITE_ONCE(calls, calls + 1);
}

/* A function of the kernel's has this name. */
static noinline __used void pipe_poll(void)
{
	WRITE_ONCE(calls, calls + 2);
}

static noinline __used notrace void untraced(void)
{
	WRITE_ONCE(calls, calls + 3);
}

static int call_all(const char *value, const struct kernel_param *kp)
{
	log_buf_len();
	pipe_poll();
	untraced();
	return 0;
}

module_param_call(call, call_all, NULL, NULL, 0200);

MODULE_DESCRIPTION("Awkward functions for timetrace's probe tests");
MODULE_LICENSE("GPL");
