// SPDX-License-Identifier: GPL-2.0
/* The id is not exported, so read it as a user would. Built in, that must wait for /proc. */
#include <linux/fs.h>
#include <linux/magic.h>

#include "lib/boot.h"

char tt_boot[UUID_STRING_LEN + 1];
static bool known;

int tt_boot_learn(void)
{
	char text[UUID_STRING_LEN];
	struct file *file;
	loff_t pos = 0;

	if (READ_ONCE(known))
		return 0;
	file = filp_open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_NONBLOCK, 0);
	if (IS_ERR(file))
		return 0;
	/* A container may have an id of its own mounted there. */
	if (file_inode(file)->i_sb->s_magic == PROC_SUPER_MAGIC &&
	    kernel_read(file, text, sizeof(text), &pos) == sizeof(text) && uuid_is_valid(text)) {
		memcpy(tt_boot, text, sizeof(text));
		smp_store_release(&known, true); /* pairs with tt_boot_id() */
	}
	filp_close(file, NULL);
	return 0;
}

const char *tt_boot_id(void)
{
	return smp_load_acquire(&known) ? tt_boot : ""; /* pairs with tt_boot_learn() */
}
