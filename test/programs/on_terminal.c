// SPDX-License-Identifier: GPL-2.0
/* Run a command on a terminal of its own, and copy what it shows to standard output. */
#include <err.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char shown[4096];
	int terminal, status;
	ssize_t len;
	pid_t pid = forkpty(&terminal, NULL, NULL, NULL);

	if (!pid)
		execvp(argv[1], argv + 1);
	if (pid <= 0)
		err(127, "%s", argv[1]);
	while ((len = read(terminal, shown, sizeof(shown))) > 0)
		if (write(STDOUT_FILENO, shown, len) != len)
			err(1, "write");
	return wait(&status) != pid || status;
}
