// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "record/save.h"
#include "recording.h"

/*
 * The read that returns 0 lets the kernel empty the rings, so the file must be safe
 * before that read. So each read's last byte is given back, and the next cannot be
 * empty. The module refuses that once it has found the end.
 */
int save_trace(int trace, struct output *out, bool *has_mark)
{
	char buffer[1 << 16];
	ssize_t len, known = 0;

	while ((len = TEMP_FAILURE_RETRY(read(trace, buffer, sizeof(buffer) - 1))) > known) {
		buffer[len] = '\0';
		*has_mark |= !known && strstr(buffer, "] " FREEZE_MARK "\n");
		if (!output_write(out, buffer + known, len - known)) {
			len = -1;
			break;
		}
		if (lseek(trace, -1, SEEK_CUR) < 0)
			break;
		known = 1;
	}
	if (len < 0 || !output_commit(out)) {
		fail("cannot save the trace to %s: %m", out->name);
		return fail("it is still in the kernel, frozen; save it elsewhere with \"tt record -o FILE\"");
	}
	TEMP_FAILURE_RETRY(read(trace, buffer, sizeof(buffer)));
	return 0;
}
