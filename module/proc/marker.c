// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/timetrace_marker: each write is one event. The event has the form of a
 * probe's hit with one string, so it needs no decoding of its own.
 */
#include <linux/proc_fs.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "lib/compat.h"
#include "proc/proc.h"
#include "ring/ring.h"
#include "ring/schema.h"

/* A text that is too long shows as cut. Two bytes more tell that from a final newline. */
#define MAX_READ	(TT_HIT_STRING_LEN + 2)
#define TEXT_AT		(TT_HIT_HEAD_WORDS + 1)

static u32 id;	/* of its events, less their length */

static __always_inline u64 word_of(void *words, unsigned int n)
{
	return ((const u64 *)words)[n];
}

/* For a short text, the calls and checks of copy_from_user() cost several times the copying. */
static __always_inline bool copy_text(u64 *to, const char __user *from, size_t len)
{
	size_t i;

	/* The last slot must not take stale words from the stack. */
	for (i = 0; i < TT_SLOT_WORDS; i++)
		to[len / sizeof(u64) + i] = 0;

	if (!user_read_access_begin(from, len))
		return false;
	for (i = 0; i < len / sizeof(u64); i++)
		unsafe_get_user(to[i], (const u64 __user *)from + i, fault);

	for (i *= sizeof(u64); i < len; i++)
		unsafe_get_user(((char *)to)[i], from + i, fault);
	user_read_access_end();
	return true;
fault:
	user_read_access_end();
	return false;
}

static ssize_t marker_write(struct file *file, const char __user *from, size_t count, loff_t *pos)
{
	size_t len = min_t(size_t, count, MAX_READ);
	u64 words[TEXT_AT + MAX_READ / sizeof(u64) + TT_SLOT_WORDS] __uninitialized;
	char *text = (char *)&words[TEXT_AT];
	unsigned long mask;
	unsigned int nwords;

	if (!count)
		return 0;
	if (!copy_text(&words[TEXT_AT], from, len))
		return -EFAULT;
	len -= text[len - 1] == '\n';
	nwords = TEXT_AT + DIV_ROUND_UP(min_t(size_t, len, TT_HIT_STRING_LEN), sizeof(u64));
	words[1] = current->pid;
	words[2] = len;

	preempt_disable_notrace();
	if (tt_is_on() && tt_admit_with(tt_main_rings, &mask)) {
		unsigned int nslots = DIV_ROUND_UP(nwords, TT_SLOT_WORDS);

		words[0] = tt_arch_counter();
		tt_fill(tt_claim_with(&tt_ring, mask, nslots), id + nwords, nslots, 0, word_of, words);
	}
	preempt_enable_notrace();
	return count;
}

const struct proc_ops tt_marker_ops = {
	.proc_write	= marker_write,
	.proc_lseek	= noop_llseek,
};

int tt_marker_init(void)
{
	struct tt_entry entry = {
		.flags = TT_ENTRY_PROBE | TT_BY_MARKER << TT_ENTRY_PRODUCER_SHIFT, .nargs = 1,
	};
	char text[16];

	entry.len = scnprintf(text, sizeof(text), "marker%c%c%ctext", '\0', TT_AS_STRING, 8);
	id = TT_ID(tt_schema_get_probe(&entry, text), 0);
	return 0;
}
