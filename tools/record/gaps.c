// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "record/gaps.h"

enum { KPROBES_SWITCH, FTRACE_SWITCH };

static const char * const switch_names[SWITCHES] = {
	[KPROBES_SWITCH] = "kprobes/enabled",
	[FTRACE_SWITCH] = "kernel.ftrace_enabled",
};

static __printf(2, 3) void add_gap(struct gaps *gaps, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	APPEND(gaps->texts, gaps->count) = vformat(fmt, args);
	va_end(args);
}

/* Returns NULL if debugfs is not mounted. All its mounts share their inodes, so any will do. */
static char *kprobes_switch_path(void)
{
	char *path = mount_point("debugfs");

	if (path)
		extend(&path, "/kprobes/enabled");
	return path;
}

static void watch_switch(struct switches *s, int which, const char *path)
{
	/* Unless a file of /proc/sys is kept open, its next user may get a new, unwatched inode. */
	s->pin[which] = path ? open(path, O_PATH | O_CLOEXEC) : -1;
	s->watch[which] = -1;
	if (s->pin[which] < 0 || s->inotify < 0)
		return;
	s->watch[which] = inotify_add_watch(s->inotify, path, IN_MODIFY | IN_ONESHOT);
	if (s->watch[which] < 0)
		s->error = errno;
}

void switches_watch(struct switches *s)
{
	char *path = kprobes_switch_path();

	s->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	s->error = s->inotify < 0 ? errno : 0;
	watch_switch(s, KPROBES_SWITCH, path);
	watch_switch(s, FTRACE_SWITCH, "/proc/sys/kernel/ftrace_enabled");
	free(path);
}

/* The kernel keeps the events until now, so tt need not wake up for them. */
void gaps_from_switches(struct gaps *gaps, struct switches *s)
{
	struct inotify_event event;
	int i;

	while (read(s->inotify, &event, sizeof(event)) == sizeof(event)) {
		for (i = 0; i < SWITCHES; i++) {
			if (event.wd == s->watch[i] && event.mask & IN_MODIFY)
				add_gap(gaps, "%s was written during the recording, and probes are silent while it is 0",
					switch_names[i]);
		}
	}
	if (s->error)
		add_gap(gaps, "probes may have been turned off unnoticed, since inotify failed: %s",
			strerror(s->error));

	for (i = 0; i < SWITCHES; i++)
		close(s->pin[i]);
	close(s->inotify);
}

/* Add one gap for all the probes whose mechanism is @mechanism. */
static void add_dead_probes(struct gaps *gaps, const struct report *report, const char *mechanism,
			    const char *what_happened)
{
	const char *first = NULL;
	size_t count = 0, i;

	for (i = 0; i < report->probe_count; i++) {
		if (!strcmp(report->probes[i].mechanism, mechanism) && !count++)
			first = report->probes[i].site;
	}
	if (count == 1)
		add_gap(gaps, "the probe on %s stopped early: %s", first, what_happened);
	else if (count)
		add_gap(gaps, "%zu probes, such as that on %s, stopped early: %s", count, first,
			what_happened);
}

void gaps_from_report(struct gaps *gaps, const struct report *r, const char *command)
{
	if (r->emptied)
		add_gap(gaps, "another process read or cleared the trace %" PRIu64 " time%s, which took %" PRIu64 " event%s",
			r->emptied, plural(r->emptied), r->emptied_events, plural(r->emptied_events));
	if (r->paused)
		add_gap(gaps, "a reader, a dump or a freeze paused the recording %" PRIu64 " time%s, which lost up to %" PRIu64 " event%s",
			r->paused, plural(r->paused), r->paused_events, plural(r->paused_events));
	if (r->off)
		add_gap(gaps, "recording was switched off %" PRIu64 " time%s", r->off, plural(r->off));
	/* Without a command, a freeze from elsewhere is what tt was waiting for. */
	if (r->frozen_by == FROZEN_BY_OTHER && command)
		add_gap(gaps, "something other than tt's probes froze the trace while %.*s was running",
			(int)strcspn(command, "\n"), command);
	add_dead_probes(gaps, r, "none", "the kernel's probes were turned off");
	add_dead_probes(gaps, r, "gone", "the probed module was unloaded");
}
