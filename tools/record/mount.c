// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <mntent.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/mount.h"
#include "util.h"

/* From <linux/mount.h>, which clashes with some versions of libc's headers. */
#define FSCONFIG_CMD_CREATE	6
#define FSMOUNT_CLOEXEC		1

/* A mount that is attached nowhere. No other process sees it, and it goes when it is closed. */
static int mount_privately(const char *type)
{
	int context = syscall(SYS_fsopen, type, 0), root = -1;

	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return root;
}

int mount_open(const char *type)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount = NULL;
	int root;

	while (mounts && (mount = getmntent(mounts)) && strcmp(mount->mnt_type, type))
		;
	root = mount ? open(mount->mnt_dir, O_PATH | O_CLOEXEC) : mount_privately(type);
	if (mounts)
		endmntent(mounts);
	return root;
}
