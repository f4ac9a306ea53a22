// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>

#include "user/search.h"

#define USUAL_FDS	8	/* bash hands on 63 itself, and a process may have several boards */
#define MAX_SEARCHED	65536	/* processes, however quickly they fork */

static bool take(struct watched *w, pid_t pid, const char *folder, const char *name)
{
	struct memfd file;

	return memfd_map(&file, "/proc/%d/%s/%s", pid, folder, name) && watched_program(w, &file, pid);
}

static bool take_all(struct watched *w, pid_t pid, const char *folder)
{
	char *path = format("/proc/%d/%s", pid, folder);
	DIR *links = opendir(path);
	const struct dirent *link;
	bool found = false;

	while (links && (link = readdir(links)))
		found |= take(w, pid, folder, link->d_name);
	if (links)
		closedir(links);
	free(path);
	return found;
}

/* A daemon may have closed the descriptor, and then only root can open the mapping. */
static void search_thoroughly(struct watched *w, pid_t pid)
{
	char *path = format("/proc/%d/maps", pid), *maps = read_file(path);

	if (maps ? strstr(maps, MEMFD_PATH) && !take_all(w, pid, "map_files") && !take_all(w, pid, "fd") :
		   errno == EACCES)
		watched_lack(w, LOST_UNREACHED);
	free(maps);
	free(path);
}

static void search_lightly(struct watched *w, pid_t pid)
{
	for (int fd = TT_USER_FD; fd < TT_USER_FD + USUAL_FDS; fd++) {
		char name[12];

		sprintf(name, "%d", fd);
		take(w, pid, "fd", name);
	}
}

static void add_children(pid_t pid, pid_t **family, size_t *count)
{
	char *path = format("/proc/%d/task", pid);
	DIR *threads = opendir(path);
	const struct dirent *thread;

	while (threads && (thread = readdir(threads))) {
		char *list = format("%s/%s/children", path, thread->d_name);
		char *children = *thread->d_name == '.' ? NULL : read_file(list), *rest = children;

		while (rest && (pid = strtol(rest, &rest, 10)))
			APPEND(*family, *count) = pid;
		free(children);
		free(list);
	}
	if (threads)
		closedir(threads);
	free(path);
}

void search(struct watched *w, pid_t pid, bool is_thorough)
{
	pid_t *family = NULL;
	size_t count = 0;

	APPEND(family, count) = pid;
	for (size_t i = 0; i < min(count, MAX_SEARCHED); i++) {
		if (is_thorough)
			search_thoroughly(w, family[i]);
		else
			search_lightly(w, family[i]);
		add_children(family[i], &family, &count);
		w->source->progress++;
	}
	free(family);
}
