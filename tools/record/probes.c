// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "definition.h"
#include "group.h"
#include "module.h"
#include "process.h"

/* Probes in one write, which cannot be interrupted. */
#define BATCH		256

/* If so many of a glob's functions are refused and none is taken, the definition is at fault. */
#define HOPELESS	32

const char *group_name(void)
{
	static char *group;

	if (!group)
		group = format("tt_%d", getpid());
	return group;
}

void group_remove(void)
{
	char *line = format("-:%s/\n", group_name());

	/* Removing nothing is an error, which would hide the user's own last_error. */
	if (!access(PROBES_FILE, F_OK) && group_state().count && !write_file(PROBES_FILE, line))
		die("cannot remove the probes of group %s: %m", group_name());
	free(line);
}

void group_begin(void)
{
	module_require_kprobes();
	group_name();	/* is named after this process, not the one that undoes */
	undo_later(group_remove);
}

struct group_state group_state(void)
{
	char *list = read_file(PROBES_FILE), *rest = list, *line;
	char *group = format(":%s/", group_name());
	struct group_state found = {};

	if (!list)
		die("cannot read %s: %m", PROBES_FILE);
	while ((line = next_line(&rest))) {
		const char *name = strchr(line, ':'), *state = strrchr(line, '#');

		if (name && state && starts_with(name, group) &&
		    sscanf(state, "# mechanism=%15s", found.mechanism) == 1)
			found.count++;
	}
	free(group);
	free(list);
	return found;
}

/* Returns how many lines the module took. If not all, errno says why it refused the next. */
static size_t add_lines(char **lines, size_t count)
{
	size_t before = group_state().count, size, i;
	char *text;
	FILE *stream = open_memstream(&text, &size);
	int err;

	for (i = 0; stream && i < count; i++)
		fprintf(stream, "%s\n", lines[i]);
	if (!stream || fclose(stream))
		die("out of memory");
	err = write_file(PROBES_FILE, text) ? 0 : errno;
	free(text);
	if (err) {
		/* A line that repeats an earlier one adds nothing, so go on from here singly. */
		count = count > 1 ? group_state().count - before : 0;
		errno = err;
	}
	return count;
}

static void add_glob(const struct definition *d, const char *text)
{
	char *kallsyms = read_file("/proc/kallsyms"), **lines;
	size_t count, namesakes, done = 0, refused = 0, batch = BATCH;

	if (!kallsyms)
		die("cannot read /proc/kallsyms, which a glob needs: %m");
	lines = definition_expand(d, group_name(), kallsyms, &count, &namesakes);
	free(kallsyms);
	if (!count)
		die("-p '%s': no function in the kernel or a loaded module matches", text);

	while (done < count) {
		size_t tried = batch < count - done ? batch : count - done;
		size_t taken = add_lines(lines + done, tried);
		bool skip = taken < tried && tried == 1;

		if (taken < tried && errno != EINVAL && errno != ENOENT && errno != EILSEQ &&
		    errno != ERANGE)
			die("-p '%s' matches %zu functions: %s", text, count,
			    status_text("last_error"));
		exit_if_stopped();
		done += taken + skip;
		refused += skip;
		batch = taken < tried ? 1 : BATCH;
		if (refused == done && (done == count || done == HOPELESS))
			die("-p '%s': %s", text, status_text("last_error"));
	}

	if (refused)
		note("-p '%s': left out %zu of %zu functions, which cannot be probed; the kernel log has each",
		     text, refused, count);
	if (namesakes)
		note("-p '%s': left out %zu functions that have an earlier one's name", text,
		     namesakes);
	while (count)
		free(lines[--count]);
	free(lines);
}

void group_add(const char *text)
{
	struct definition d;
	char *line, *problem = definition_parse(&d, text);

	if (problem)
		die("-p '%s': %s", text, problem);
	if (definition_is_glob(&d)) {
		add_glob(&d, text);
		return;
	}
	line = definition_line(&d, group_name(), d.module, d.symbol);
	if (!add_lines(&line, 1))
		die("-p '%s': %s", text, status_text("last_error"));
	free(line);
	exit_if_stopped();
}
