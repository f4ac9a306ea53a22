// SPDX-License-Identifier: GPL-2.0
/* A uprobe that does nothing, at "offset" in the file "path"; with returns=1, a return probe. */
#include <linux/module.h>

#ifdef CONFIG_UPROBES
#include <linux/dcache.h>
#include <linux/namei.h>

#include "lib/uprobes.h"

static char *path = "";
module_param(path, charp, 0400);

static unsigned long offset;
module_param(offset, ulong, 0400);

static bool returns;
module_param(returns, bool, 0400);

static struct uprobe_consumer consumer;
static struct path file;
static void *handle;

static int on_hit(TT_HANDLER_PARAMETERS(struct uprobe_consumer *self, struct pt_regs *regs))
{
	return 0;
}

static int on_return(TT_HANDLER_PARAMETERS(struct uprobe_consumer *self, unsigned long function,
					   struct pt_regs *regs))
{
	return 0;
}

static int __init empty_uprobe_init(void)
{
	int err = kern_path(path, LOOKUP_FOLLOW, &file);

	if (err)
		return err;
	consumer.handler = on_hit;
	consumer.ret_handler = returns ? on_return : NULL;
	handle = tt_uprobe_register(d_real_inode(file.dentry), offset, &consumer);
	if (IS_ERR(handle))
		path_put(&file);
	return PTR_ERR_OR_ZERO(handle);
}

static void __exit empty_uprobe_exit(void)
{
	tt_uprobe_unregister(handle, d_real_inode(file.dentry), offset, &consumer);
	tt_uprobes_sync();
	path_put(&file);
}

module_init(empty_uprobe_init);
module_exit(empty_uprobe_exit);
#endif

MODULE_DESCRIPTION("A uprobe that does nothing");
MODULE_LICENSE("GPL");
