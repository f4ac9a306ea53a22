// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target for tt print. Checksums are put right first, or few changes would get past. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/binary.h"
#include "print.h"

static void mend_sums(char *data, size_t size)
{
	size_t at = sizeof(struct tt_binary_head);
	bool swap = size >= at && ((struct tt_binary_head *)data)->order != TT_BINARY_ORDER;

	while (at + sizeof(struct tt_record_head) <= size) {
		struct tt_record_head *head = (struct tt_record_head *)(data + at);
		size_t len = swap ? __builtin_bswap32(head->size) : head->size;

		if (len < sizeof(*head) || len % sizeof(u64) || len > size - at)
			break;
		head->sum = tt_record_sum(head, len, swap);
		head->sum = swap ? __builtin_bswap64(head->sum) : head->sum;
		at += len;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *copy = memcpy(malloc(size + 1), data, size);
	int fd = memfd_create("trace", 0);

	mend_sums(copy, size);
	if (!write_all(fd, copy, size) || lseek(fd, 0, SEEK_SET))
		abort();
	print_trace(fd, "it");
	close(fd);
	free(copy);
	return 0;
}
