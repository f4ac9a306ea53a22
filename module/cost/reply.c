// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/slab.h>

#include "cost/reply.h"
#include "lib/error.h"

#define LINE_ROOM	64	/* for a line of numbers; one line may hold a symbol too */

static char *reply;
static size_t reply_len, reply_size;

int tt_reply_reserve(size_t lines)
{
	size_t size = lines * LINE_ROOM + KSYM_SYMBOL_LEN;

	reply = kvzalloc(size, GFP_KERNEL);
	if (!reply)
		return tt_refuse(-ENOMEM, "measure: out of memory");
	reply_size = size;
	return 0;
}

void tt_reply(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	reply_len += vscnprintf(reply + reply_len, reply_size - reply_len, fmt, args);
	va_end(args);
}

const char *tt_reply_text(void)
{
	return reply ?: "";
}

void tt_reply_forget(void)
{
	kvfree(reply);
	reply = NULL;
	reply_len = 0;
	reply_size = 0;
}
