// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "near.h"
#include "record/systems.h"

struct event_names {
	char **names;
	size_t count;
};

static int is_folder(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && *entry->d_name != '.';
}

/* The parser of definitions has turned the dash of a system such as xhci-hcd into an underscore. */
static bool matches(const char *glob, const char *name)
{
	char *plain = draft("%s", name), *dash;

	while ((dash = strchr(plain, '-')))
		*dash = '_';
	return !fnmatch(glob, plain, 0);
}

/* Add the folders in @path that match @glob to @found, and offer @near the others. */
static int list(int root, const char *path, const char *glob, struct event_names *found,
		struct near *near)
{
	struct dirent **entries;
	int count = scandirat(root, path, &entries, is_folder, alphasort);

	if (count < 0)
		return -1;
	for (int i = 0; i < count; i++) {
		if (!matches(glob, entries[i]->d_name))
			near_offer(near, entries[i]->d_name);
		else
			APPEND(found->names, found->count) = entries[i]->d_name;
	}
	free(entries);
	return 0;
}

static int list_events(const char *label, const char *system, const char *event,
		       struct event_names *found)
{
	struct near near_system = { .wanted = system }, near_event = { .wanted = event };
	struct event_names systems = {};
	int root = mount_open("tracefs"), err;

	*found = (struct event_names){};
	if (root < 0)
		return fail("%s: cannot open or mount tracefs, which lists the systems: %m; -p 't:EVENT $arg*' does without it",
			    label);
	err = list(root, "events", system, &systems, &near_system);
	for (size_t i = 0; i < systems.count && !err; i++)
		err = list(root, draft("events/%s", systems.names[i]), event, found, &near_event);
	if (err)
		fail("%s: cannot list the events in tracefs: %m", label);
	else if (!systems.count)
		fail("%s: there is no system %s%s", label, system, near_hint(&near_system));
	else if (!found->count)
		fail("%s: %s has no event %s%s", label, system, event, near_hint(&near_event));
	close(root);
	free(systems.names);
	return err || !found->count ? -1 : 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char * const *)a, *(char * const *)b);
}

/* Some of tracefs's events are ftrace's own work, with no tracepoint of their name behind them. */
int systems_filter(const struct definition *d, struct matches *found)
{
	struct event_names events;
	size_t kept = 0;

	if (list_events(d->label, d->module, d->symbol, &events))
		return -1;
	qsort(events.names, events.count, sizeof(*events.names), compare_names);
	for (size_t i = 0; i < found->count; i++) {
		if (bsearch(&found->all[i]->name, events.names, events.count, sizeof(*events.names),
			    compare_names))
			found->all[kept++] = found->all[i];
	}
	found->count = kept;

	if (!kept && starts_with(events.names[0], "sys_e"))
		return fail("%s: %s is no tracepoint; \"-e syscalls\" records every system call with its name",
			    d->label, events.names[0]);
	if (!kept)
		return fail("%s: %s is no tracepoint, but an event that only ftrace can record",
			    d->label, events.names[0]);
	if (kept < events.count)
		note("%s: left out %zu of %zu events, which are no tracepoints", d->label,
		     events.count - kept, events.count);
	return 0;
}
