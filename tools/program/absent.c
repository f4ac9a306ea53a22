// SPDX-License-Identifier: GPL-2.0
/* program.h for a tt without elfutils. */
#include "program/program.h"

int program_expand(struct definition *d)
{
	return fail("%s: this tt was built without elfutils, and cannot read programs; install libdw-dev (elfutils-devel on Fedora) and build tt again",
		    d->label);
}
