// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's process 1: runs the host's commands, which come over a virtio port.
 *
 * channel.py is the other end. Numbers travel little-endian. A command's input and output are
 * files, not pipes, so a job that it leaves in the background cannot hold up the reply.
 */
#define _GNU_SOURCE
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define GREETING "\0timetrace lab agent ready\0"

/* The script follows, and then its standard input. */
struct request {
	uint32_t script_size;
	uint32_t input_size;
};

/* The standard output follows, and then the standard error. */
struct reply {
	uint32_t status;
	uint32_t tainted;
	uint32_t output_size;
	uint32_t error_size;
};

static void read_all(int fd, void *data, size_t size)
{
	for (ssize_t n; size; data += n, size -= n) {
		n = read(fd, data, size);
		if (n <= 0)
			err(1, "read");
	}
}

static void write_all(int fd, const void *data, size_t size)
{
	for (ssize_t n; size; data += n, size -= n) {
		n = write(fd, data, size);
		if (n <= 0)
			err(1, "write");
	}
}

static char buffer[32768];

static size_t chunk(size_t left)
{
	return left < sizeof(buffer) ? left : sizeof(buffer);
}

static void receive_file(int port, int file, size_t size)
{
	for (size_t n; (n = chunk(size)); size -= n) {
		read_all(port, buffer, n);
		write_all(file, buffer, n);
	}
	lseek(file, 0, SEEK_SET);
}

/* Background jobs share the file's offset, so leave it alone. */
static void send_file(int port, int file, size_t size)
{
	for (size_t n, done = 0; (n = chunk(size - done)); done += n) {
		if (pread(file, buffer, n, done) < 0)
			err(1, "pread");
		write_all(port, buffer, n);
	}
}

static int scratch_file(void)
{
	int fd = open("/run", O_TMPFILE | O_RDWR | O_APPEND | O_CLOEXEC, 0666);

	if (fd < 0)
		err(1, "/run");
	return fd;
}

static unsigned int tainted(int fd)
{
	char text[32] = "";

	if (pread(fd, text, sizeof(text) - 1, 0) < 0)
		err(1, "tainted");
	return atoi(text);
}

/* Returns the status as a shell gives it. */
static int run(const char *script, const int files[3])
{
	pid_t child = vfork();
	int status;

	if (child < 0)
		err(1, "vfork");
	if (!child) {
		setsid();
		for (int fd = 0; fd < 3; fd++)
			dup2(files[fd], fd);
		execl("/bin/sh", "sh", "-c", script, NULL);
		_exit(127);
	}
	/* This reaps orphans too. */
	while (wait(&status) != child)
		;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void serve(int port, int taint)
{
	struct request request;
	struct reply reply;
	int files[3];
	char *script;

	read_all(port, &request, sizeof(request));
	request.script_size = le32toh(request.script_size);
	request.input_size = le32toh(request.input_size);
	script = calloc(request.script_size + 1, 1);
	if (!script)
		err(1, "calloc");
	read_all(port, script, request.script_size);
	for (int i = 0; i < 3; i++)
		files[i] = scratch_file();
	receive_file(port, files[0], request.input_size);

	reply.status = htole32(run(script, files));
	reply.tainted = htole32(tainted(taint));
	reply.output_size = htole32(lseek(files[1], 0, SEEK_END));
	reply.error_size = htole32(lseek(files[2], 0, SEEK_END));
	write_all(port, &reply, sizeof(reply));
	send_file(port, files[1], le32toh(reply.output_size));
	send_file(port, files[2], le32toh(reply.error_size));

	for (int i = 0; i < 3; i++)
		close(files[i]);
	free(script);
}

int main(int argc, char **argv)
{
	int taint = open("/proc/sys/kernel/tainted", O_RDONLY | O_CLOEXEC);
	int port;

	/* The device's node appears a moment before its driver lists the port. */
	while ((port = open(argv[1], O_RDWR | O_CLOEXEC)) < 0 && errno == ENXIO)
		usleep(10000);
	if (port < 0)
		err(1, "%s", argv[1]);
	write_all(port, GREETING, sizeof(GREETING) - 1);
	for (;;)
		serve(port, taint);
}
