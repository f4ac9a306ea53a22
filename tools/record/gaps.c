// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "record/gaps.h"

static const struct {
	const char *name;
	const char *silences;
} settings[] = {
	[KPROBES_SWITCH] = { "kprobes/enabled", "any probe that is a kprobe" },
	[FTRACE_SWITCH] = { "kernel.ftrace_enabled", "any probe that goes through ftrace" },
};

static void watch(struct switches *s, int which, const char *path)
{
	char *value;

	/* Unless a file of /proc/sys is kept open, its next user may get a new, unwatched inode. */
	s->pin[which] = open(path, O_PATH | O_CLOEXEC);
	s->watch[which] = inotify_add_watch(s->inotify, path, IN_MODIFY | IN_ONESHOT);
	if (s->watch[which] < 0 && s->pin[which] >= 0 && s->inotify >= 0)
		s->error = errno;
	value = which == PROBE_LIST ? NULL : read_file(path);
	s->was_off[which] = value && *value == '0';
	free(value);
}

/* All mounts of debugfs share their inodes, so any will do. */
void switches_watch(struct switches *s)
{
	int debugfs = mount_open("debugfs");

	s->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	s->error = s->inotify < 0 ? errno : 0;
	watch(s, KPROBES_SWITCH, draft("/proc/self/fd/%d/kprobes/enabled", debugfs));
	watch(s, FTRACE_SWITCH, "/proc/sys/kernel/ftrace_enabled");
	watch(s, PROBE_LIST, PROBES_FILE);
	close(debugfs);
}

/* The kernel keeps the events until now, so tt need not wake up for them. */
void gaps_from_switches(char **gaps, struct switches *next, const struct report *report)
{
	bool written[WATCHED] = {}, had_probes;
	struct switches old = *next, *s = &old;
	struct inotify_event event;

	switches_watch(next);
	while (read(s->inotify, &event, sizeof(event)) == sizeof(event)) {
		for (int i = 0; i < WATCHED; i++)
			written[i] |= event.wd == s->watch[i] && event.mask & IN_MODIFY;
	}
	had_probes = report->probe_count || report->foreign_count || written[PROBE_LIST];

	for (int i = 0; i < PROBE_LIST && had_probes; i++) {
		if (written[i])
			extend(gaps,
			       "%s was written during the recording, and %s is silent while it is 0\n",
			       settings[i].name, settings[i].silences);
		/* The report shows the silent probes, but not those that have been removed. */
		else if (s->was_off[i] && written[PROBE_LIST])
			extend(gaps,
			       "probes were added or removed while %s was 0, which silences %s\n",
			       settings[i].name, settings[i].silences);
	}
	if (s->error && had_probes)
		extend(gaps, "probes may have been turned off unnoticed, since inotify failed: %s\n",
		       strerror(s->error));

	for (int i = 0; i < WATCHED; i++)
		close(s->pin[i]);
	close(s->inotify);
}

/* Add one gap for all those of @probes that are in @state. */
static void add_dead_probes(char **gaps, const struct tt_probe_report **probes, size_t total,
			    enum tt_probe_state state, const char *what_happened)
{
	const char *first = NULL;
	size_t count = 0;

	for (size_t i = 0; i < total; i++) {
		if (probes[i]->state == state && !count++)
			first = probes[i]->site;
	}
	if (count == 1)
		extend(gaps, "the probe on %s %s\n", first, what_happened);
	else if (count)
		extend(gaps, "%zu probes, such as that on %s, %s\n", count, first, what_happened);
}

void gaps_from_report(char **gaps, const struct report *r, const char *command)
{
	const struct tt_interference *n = &r->whole.others;
	u64 pauses = n->paused ?: n->emptied;

	if (n->emptied_events)
		extend(gaps, "another process read or cleared the trace %llu time%s, which took %llu event%s\n",
		       n->emptied, plural(n->emptied), n->emptied_events, plural(n->emptied_events));
	/* Without a pause or an emptying, events were dropped only after the final freeze. */
	if (n->paused_events && pauses)
		extend(gaps, "a reader, a dump or a freeze paused the main rings %llu time%s, which lost up to %llu event%s\n",
		       pauses, plural(pauses), n->paused_events, plural(n->paused_events));
	if (r->whole.own_dropped)
		extend(gaps, "a dump or a failed save paused the recording, which lost %llu event%s\n",
		       r->whole.own_dropped, plural(r->whole.own_dropped));
	if (n->off)
		extend(gaps, "the main rings were switched off %llu time%s\n", n->off, plural(n->off));
	/* Without a command, a freeze from elsewhere is what tt was waiting for. */
	if (r->whole.frozen_by == TT_FROZEN_BY_OTHER && command)
		extend(gaps, "something other than tt's probes froze the trace while %.*s was running\n",
		       (int)strcspn(command, "\n"), command);
	add_dead_probes(gaps, r->probes, r->probe_count, TT_PROBE_OFF,
			"stopped early: the kernel's probes were turned off");
	add_dead_probes(gaps, r->probes, r->probe_count, TT_PROBE_GONE,
			"stopped early: the probed module was unloaded");
	add_dead_probes(gaps, r->foreign, r->foreign_count, TT_PROBE_OFF,
			"in " PROBES_FILE " could not fire: the kernel's probes were turned off");
	add_dead_probes(gaps, r->foreign, r->foreign_count, TT_PROBE_GONE,
			"in " PROBES_FILE " could not fire: the probed module was unloaded");
}
