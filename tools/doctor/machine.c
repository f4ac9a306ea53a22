// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "doctor/machine.h"
#include "recording.h"

bool exists(const char *path)
{
	return !access(path, F_OK);
}

bool file_has(const char *path, const char *text)
{
	return strstr(read_file(path) ?: "", text);
}

static enum family find_family(void)
{
	char *rest = read_file("/etc/os-release"), *line;

	while ((line = next_line(&rest))) {
		if (!starts_with(line, "ID=") && !starts_with(line, "ID_LIKE="))
			continue;
		if (strstr(line, "debian") || strstr(line, "ubuntu"))
			return DEBIAN;
		if (strstr(line, "rhel") || strstr(line, "fedora"))
			return RED_HAT;
	}
	return OTHER_FAMILY;
}

void machine_learn(struct machine *m)
{
	uname(&m->names);
	m->family = find_family();
	m->build = format("/lib/modules/%s/build", m->names.release);
	m->config = read_file(draft("%s/.config", m->build)) ?:
		    read_file(draft("/boot/config-%s", m->names.release));
	m->is_loaded = exists(CTL_FILE);
}

bool machine_is(const struct machine *m, const char *arch)
{
	return starts_with(m->names.machine, arch);
}

bool machine_has(const struct machine *m, const char *option)
{
	return m->config && strstr(m->config, draft("\nCONFIG_%s=y\n", option));
}

/* Debian has the generated headers in one directory, and the others in another. */
char *machine_header(const struct machine *m, const char *name)
{
	return read_file(draft("%s/include/%s", m->build, name)) ?:
	       read_file(draft("/lib/modules/%s/source/include/%s", m->names.release, name));
}
