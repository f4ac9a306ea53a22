// SPDX-License-Identifier: GPL-2.0
/* A live patch, where the kernel has those: /proc/PID/status then says "patched". */
#include <linux/module.h>

#ifdef CONFIG_LIVEPATCH
#include <linux/livepatch.h>
#include <linux/seq_file.h>

static int patched_status(struct seq_file *m, struct pid_namespace *ns, struct pid *pid,
			  struct task_struct *task)
{
	seq_puts(m, "patched\n");
	return 0;
}

static struct klp_func functions[] = {
	{ .old_name = "proc_pid_status", .new_func = patched_status },
	{ }
};

static struct klp_object objects[] = { { .funcs = functions }, { } };
static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init live_patch_init(void)
{
	return klp_enable_patch(&patch);
}
module_init(live_patch_init);

MODULE_INFO(livepatch, "Y");
#endif

MODULE_DESCRIPTION("A live patch for timetrace's tests");
MODULE_LICENSE("GPL");
