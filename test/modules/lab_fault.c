// SPDX-License-Identifier: GPL-2.0
/* Misbehaves on request, to show that the lab notices: echo warn >/sys/module/.../parameters/do */

#include <linux/module.h>
#include <linux/string.h>

static int *nowhere;

static int misbehave(const char *how, const struct kernel_param *param)
{
	if (sysfs_streq(how, "warn")) {
		WARN(1, "lab_fault was asked to warn\n");
	} else if (sysfs_streq(how, "oops")) {
		*READ_ONCE(nowhere) = 1;
	} else if (sysfs_streq(how, "hang")) {
		pr_info("lab_fault was asked to hang\n");
		local_irq_disable();
		for (;;)
			cpu_relax();
	} else {
		return -EINVAL;
	}
	return 0;
}

static const struct kernel_param_ops misbehave_ops = { .set = misbehave };
module_param_cb(do, &misbehave_ops, NULL, 0200);

MODULE_DESCRIPTION("Warns, oopses or hangs on request");
MODULE_LICENSE("GPL");
