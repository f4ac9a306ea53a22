// SPDX-License-Identifier: GPL-2.0
/* Usage: contained COMMAND... Run it as a container would, in pid, cgroup and mount namespaces. */
#define _GNU_SOURCE 1
#include <err.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int status;

	if (argc < 2)
		errx(2, "usage: contained COMMAND...");
	if (unshare(CLONE_NEWPID | CLONE_NEWCGROUP | CLONE_NEWNS))
		err(1, "unshare");
	if (fork())
		return wait(&status) < 0 || status;
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) || umount("/sys/fs/cgroup") ||
	    mount("none", "/sys/fs/cgroup", "cgroup2", 0, NULL) || mount("none", "/proc", "proc", 0, NULL))
		err(1, "mount");
	execvp(argv[1], argv + 1);
	err(1, "%s", argv[1]);
}
