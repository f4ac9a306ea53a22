// SPDX-License-Identifier: GPL-2.0
/*
 * System calls with the values that test_values.py expects to find in the kernel's functions.
 * It makes the file that it is given, and prints its own pid, a child's and the file's inode.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define DIRT	0x5a5a5a5a00000000

static void connect_to_nobody(void)
{
	struct sockaddr_in to = { AF_INET, htons(8080), { htonl(0x7f000001) } };
	struct sockaddr_in from = { AF_INET, htons(4660), { htonl(0x7f000002) } };
	int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;

	assert(!setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof(on)));
	assert(!bind(fd, (struct sockaddr *)&from, sizeof(from)));
	assert(connect(fd, (struct sockaddr *)&to, sizeof(to)) && errno == ECONNREFUSED);
}

static void map_badly(int fd)
{
	void *beyond = mmap((void *)0x70000000, 1 << 16, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_FIXED_NOREPLACE, fd, 1 << 20);

	assert(beyond != MAP_FAILED && pread(fd, beyond, 1, 0) < 0 && errno == EFAULT);
	assert(mmap(beyond, 1, PROT_READ, MAP_SHARED | MAP_FIXED_NOREPLACE, fd, 0) == MAP_FAILED);
}

int main(int argc, char **argv)
{
	const struct timespec times[] = { { 1234567890, 987654321 }, { 1234567890, 987654321 } };
	int fd = open(argv[1], O_RDWR | O_CREAT, 0600), block = 5;
	struct stat status;
	pid_t child = fork();

	if (!child)
		_exit(0);
	assert(wait(NULL) == child);
	assert(pwrite(fd, "0123456789", 7, 3) == 7 && !fsync(fd));
	assert(!ioctl(fd, FIBMAP, &block));
	assert(lseek(fd, -5000000000, SEEK_SET) < 0);
	assert(!syscall(SYS_fchmod, fd, DIRT | 0x5a0000 | 0640));
	assert(!syscall(SYS_fchown, fd, DIRT | 1234, DIRT | 5678));
	assert(!futimens(fd, times) && !fstat(fd, &status));
	assert(open("/nonesuch", O_RDONLY) < 0);
	assert(!nanosleep(&(struct timespec){ 0, 1234567 }, NULL));
	map_badly(fd);
	connect_to_nobody();
	printf("%d %d %lu\n", getpid(), child, status.st_ino);
	return 0;
}
