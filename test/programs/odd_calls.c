// SPDX-License-Identifier: GPL-2.0
/* System calls whose number is lost, unknown or refused. Two calls of getppid() frame them. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define X32_BIT		0x40000000
#define I386_GETPID	20

static void on_signal(int number)
{
}

int main(int argc, char **argv)
{
	struct sock_filter no_getuid[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getuid, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	pid_t self = getpid();

	signal(SIGUSR1, on_signal);
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, no_getuid }))
		err(1, "seccomp");

	syscall(SYS_getppid);
	kill(self, SIGUSR1);
	syscall(9999);
	syscall(X32_BIT | 9999);
	syscall(-2);
	syscall(SYS_getuid);
#ifdef __x86_64__
	if (argc > 1)
		asm volatile("int $0x80" : "=a"(self) : "0"(I386_GETPID) : "r8", "r9", "r10", "r11");
#endif
	syscall(SYS_getppid);
	return 0;
}
