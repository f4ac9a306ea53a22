// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "module.h"
#include "process.h"

void module_require(void)
{
	int fd = open(CTL_FILE, O_RDWR | O_CLOEXEC);

	if (fd >= 0) {
		close(fd);
		return;
	}
	if (errno == EACCES || errno == EPERM)
		die("no permission to use %s; run tt as root, for example with sudo", CTL_FILE);
	if (errno != ENOENT)
		die("cannot open %s: %m", CTL_FILE);
	if (access("/proc/self", F_OK))
		die("/proc is not mounted; run \"mount -t proc none /proc\"");
	die("the timetrace module is not loaded; as root, run \"modprobe timetrace\", or \"insmod timetrace.ko\" where it was built");
}

void module_require_kprobes(void)
{
	module_require();
	if (access(MEASURE_FILE, F_OK))
		die("this kernel has no kprobes; build it with CONFIG_KPROBES=y");
}

const char *status_text(const char *key)
{
	static char *status;
	size_t len = strlen(key);
	char *rest, *line;

	free(status);
	status = read_file(CTL_FILE);
	if (!status)
		die("cannot read %s: %m", CTL_FILE);
	rest = status;
	while ((line = next_line(&rest))) {
		if (starts_with(line, key) && starts_with(line + len, ": "))
			return line + len + 2;
	}
	die("%s has no \"%s\"; use the tt that came with the module", CTL_FILE, key);
}

uint64_t status_number(const char *key)
{
	return strtoull(status_text(key), NULL, 10);
}

bool status_is(const char *key, const char *value)
{
	return !strcmp(status_text(key), value);
}

int optimization(void)
{
	char *text = read_file(SYSCTL_FILE);
	int value;

	if (!text && errno != ENOENT)
		die("cannot read %s: %m", SYSCTL_FILE);
	value = text ? atoi(text) : -1;
	free(text);
	return value;
}

void set_optimization(bool on)
{
	if (optimization() == !on && !write_file(SYSCTL_FILE, on ? "1\n" : "0\n"))
		die("cannot write to %s: %m", SYSCTL_FILE);
}

static bool optimization_was_on;

static void restore_optimization(void)
{
	set_optimization(optimization_was_on);
}

void measure_begin(void)
{
	int lock;

	module_require_kprobes();
	if (!status_is("version", TT_VERSION))
		die("this is tt %s, but the module is version %s; use the tt that came with it",
		    TT_VERSION, status_text("version"));

	/* The undoing process inherits the lock, which so outlasts a killed tt. */
	lock = open(MEASURE_FILE, O_RDONLY | O_CLOEXEC);
	if (lock < 0)
		die("cannot open %s: %m", MEASURE_FILE);
	if (flock(lock, LOCK_EX | LOCK_NB))
		die("another tt is measuring; try again when it has finished");

	catch_signals();
	optimization_was_on = optimization() == 1;
	undo_later(restore_optimization);
}

/* Unlike write_file(), this gives way to a signal. */
static bool command(const char *line)
{
	int fd = open(MEASURE_FILE, O_WRONLY | O_CLOEXEC);
	bool ok;

	if (fd < 0)
		die("cannot open %s: %m", MEASURE_FILE);
	ok = write(fd, line, strlen(line)) >= 0;
	close(fd);
	return ok;
}

static char *vmeasure(const char *fmt, va_list args)
{
	char *words, *line, *reply;
	bool ok;

	if (vasprintf(&words, fmt, args) < 0)
		die("out of memory");
	line = format("%s\n", words);
	do {
		exit_if_stopped();
		ok = command(line);
	} while (!ok && errno == EINTR);
	free(words);
	free(line);
	if (!ok)
		return NULL;

	reply = read_file(MEASURE_FILE);
	if (!reply)
		die("cannot read %s: %m", MEASURE_FILE);
	return reply;
}

char *try_measure(const char *fmt, ...)
{
	va_list args;
	char *reply;

	va_start(args, fmt);
	reply = vmeasure(fmt, args);
	va_end(args);
	return reply;
}

char *measure(const char *fmt, ...)
{
	va_list args;
	char *reply;

	va_start(args, fmt);
	reply = vmeasure(fmt, args);
	va_end(args);
	if (!reply && errno == ENOMEM)
		die("the kernel is out of memory");
	if (!reply)
		die("%s", status_text("last_error"));
	return reply;
}

bool wait_for_freeze(void)
{
	const struct timespec pause = { .tv_nsec = 100000000 };

	/* Without kprobes there is no such command, but no probe to see us poll either. */
	if (!access(MEASURE_FILE, F_OK))
		return command("wait\n");
	while (!status_is("tt_freeze", "yes")) {
		if (nanosleep(&pause, NULL))
			return false;
	}
	return true;
}
