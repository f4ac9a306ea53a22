/* SPDX-License-Identifier: GPL-2.0 */
/* What any user can learn of this machine and its kernel, for tt doctor. Nothing here is freed. */
#ifndef TT_DOCTOR_MACHINE_H
#define TT_DOCTOR_MACHINE_H

#include <sys/utsname.h>

#include "util.h"

enum family { DEBIAN, RED_HAT, OTHER_FAMILY };

/**
 * struct machine - the machine
 * @names: from uname()
 * @family: of its distribution
 * @build: the directory that modules are built against, which may not exist
 * @config: the kernel's configuration, or NULL
 * @is_loaded: the module is
 */
struct machine {
	struct utsname names;
	enum family family;
	char *build;
	char *config;
	bool is_loaded;
};

void machine_learn(struct machine *m);

bool machine_is(const struct machine *m, const char *arch);

/* Is CONFIG_@option built in? */
bool machine_has(const struct machine *m, const char *option);

/* One of the kernel's headers, or NULL. */
char *machine_header(const struct machine *m, const char *name);

bool exists(const char *path);

/* Does the file have this text? Not if it cannot be read. */
bool file_has(const char *path, const char *text);

#endif
