// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "module.h"

static int explain_unreadable_status(void)
{
	if (errno == EACCES || errno == EPERM)
		return fail("no permission to use %s; run tt as root, for example with sudo",
			    CTL_FILE);
	if (errno != ENOENT)
		return fail("cannot read %s: %m", CTL_FILE);
	if (access("/proc/self", F_OK))
		return fail("/proc is not mounted; run \"mount -t proc none /proc\"");
	return fail("the timetrace module is not loaded; as root, run \"modprobe timetrace\", or \"insmod timetrace.ko\" where it was built");
}

/* Remove the line of @key from @s->others. Returns its value, or NULL if there is no such line. */
static char *take_line(struct status *s, const char *key)
{
	size_t len = strlen(key), i;

	for (i = 0; i < s->other_count; i++) {
		char *line = s->others[i];

		if (starts_with(line, key) && starts_with(line + len, ": ")) {
			memmove(&s->others[i], &s->others[i + 1], (--s->other_count - i) * sizeof(line));
			return line + len + 2;
		}
	}
	return NULL;
}

int status_read(struct status *s)
{
	const struct {
		const char *key;
		char **text;
		uint64_t *number;
	} members[] = {
		{ "version", .text = &s->version },
		{ "state", .text = &s->state },
		{ "tt_freeze", .text = &s->tt_freeze },
		{ "clock", .text = &s->clock },
		{ "last_error", .text = &s->last_error },
		{ "readers", .number = &s->readers },
		{ "events_per_cpu", .number = &s->events_per_cpu },
		{ "cpus", .number = &s->cpus },
		{ "hz", .number = &s->hz },
		{ "offered", .number = &s->offered },
		{ "dropped", .number = &s->dropped },
		{ "missed", .number = &s->missed },
	};
	char *text = read_file(CTL_FILE), *line;
	size_t i;

	if (!text)
		return explain_unreadable_status();
	*s = (struct status){};
	snprintf(s->text, sizeof(s->text), "%s", text);
	free(text);
	text = s->text;
	while (s->other_count < ARRAY_SIZE(s->others) && (line = next_line(&text)))
		s->others[s->other_count++] = line;

	for (i = 0; i < ARRAY_SIZE(members); i++) {
		char *value = take_line(s, members[i].key);

		if (!value)
			return fail("%s has no \"%s\"; use the tt that came with the module", CTL_FILE,
				    members[i].key);
		if (members[i].text)
			*members[i].text = value;
		else
			*members[i].number = strtoull(value, NULL, 10);
	}
	return 0;
}

int module_check_version(const struct status *status)
{
	if (strcmp(status->version, TT_VERSION))
		return fail("this is tt %s, but the module is version %s; use the tt that came with it",
			    TT_VERSION, status->version);
	if (access(RECORDING_FILE, F_OK))
		return fail("the module has no %s; load the one that came with this tt",
			    RECORDING_FILE);
	return 0;
}

int module_check_kprobes(void)
{
	if (access(MEASURE_FILE, F_OK))
		return fail("this kernel has no kprobes; build it with CONFIG_KPROBES=y");
	return 0;
}

const char *module_refusal(int error)
{
	struct status status;

	return status_read(&status) ? strerror(error) : format("%s", status.last_error);
}
