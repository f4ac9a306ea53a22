// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "binary/input.h"

static char *next_bytes(struct input *in)
{
	return (char *)in->buffer + in->next;
}

/* Have @size bytes at hand, or as many as the file has left. Returns how many, or -1. */
static ssize_t fill(struct input *in, size_t size)
{
	if (in->end - in->next >= size)
		return size;
	memmove(in->buffer, next_bytes(in), in->end - in->next);
	in->end -= in->next;
	in->next = 0;

	while (in->end < size) {
		ssize_t len;

		/* On a pipe this may wait long, so show what there is. */
		fflush(stdout);
		len = TEMP_FAILURE_RETRY(read(in->fd, next_bytes(in) + in->end,
					      sizeof(in->buffer) - in->end));
		if (len < 0)
			return fail("cannot read %s: %m", in->name);
		if (!len)
			return in->end;
		in->end += len;
	}
	return size;
}

void input_convert(const struct input *in, void *numbers, size_t size, size_t count)
{
	for (char *number = numbers; in->swap && count--; number += size) {
		for (size_t i = 0; i < size / 2; i++) {
			char byte = number[i];

			number[i] = number[size - 1 - i];
			number[size - 1 - i] = byte;
		}
	}
}

int input_damaged(const struct input *in, const char *what)
{
	return fail("%s is damaged: the record at byte %llu %s", in->name, in->offset, what);
}

int input_start(struct input *in)
{
	struct tt_binary_head head = {};
	ssize_t len = fill(in, sizeof(head));

	if (len <= 0)
		return len ?: fail("%s is empty", in->name);
	memcpy(&head, in->buffer, len);
	if (!memcmp(head.magic, "cpu_khz:", sizeof(head.magic)))
		return fail("%s is text already; tt print is for the traces of \"tt record --stream\"",
			    in->name);
	if (memcmp(head.magic, TT_BINARY_MAGIC, min_t(size_t, len, sizeof(head.magic))))
		return fail("%s is not a binary trace of \"tt record --stream\"", in->name);
	if ((size_t)len < sizeof(head))
		return fail("%s is cut off before its first event", in->name);

	in->swap = head.order != TT_BINARY_ORDER;
	input_convert(in, &head.order, sizeof(u32), 1);
	input_convert(in, &head.version, sizeof(u32), 1);
	if (head.order != TT_BINARY_ORDER)
		return fail("%s is damaged: it does not say its byte order", in->name);
	if (!head.version || head.version > TT_BINARY_VERSION)
		return fail("%s has binary format version %u, and this tt reads up to version %d",
			    in->name, head.version, TT_BINARY_VERSION);
	in->next = sizeof(head);
	in->passed = sizeof(head);
	return 0;
}

int input_next(struct input *in, struct record *record)
{
	struct tt_record_head head;
	ssize_t len = fill(in, sizeof(head));

	in->offset = in->passed;
	*record = (struct record){ .is_cut = len };
	if (len < (ssize_t)sizeof(head))
		return len < 0 ? -1 : 0;

	memcpy(&head, next_bytes(in), sizeof(head));
	input_convert(in, &head.sum, sizeof(head.sum), 1);
	input_convert(in, &head.size, sizeof(head.size), 1);
	input_convert(in, &head.kind, sizeof(head.kind), 1);
	input_convert(in, &head.cpu, sizeof(head.cpu), 1);
	if (head.size < sizeof(head) || head.size > TT_RECORD_MAX || head.size % sizeof(u64))
		return input_damaged(in, "has an impossible size");
	if (!head.kind || (head.kind >= TT_RECORD_KINDS && !(head.kind & TT_RECORD_OPTIONAL)))
		return input_damaged(in, "is of no known kind");

	len = fill(in, head.size);
	if (len < 0)
		return -1;
	*record = (struct record){
		head.kind, head.cpu, next_bytes(in) + sizeof(head), len - sizeof(head), len < head.size
	};
	if (!record->is_cut && head.sum != tt_record_sum((void *)next_bytes(in), len, in->swap))
		return input_damaged(in, "has a wrong checksum");
	in->next += len;
	in->passed += len;
	return 0;
}
