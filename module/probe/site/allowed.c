// SPDX-License-Identifier: GPL-2.0
/*
 * The functions without an ftrace site that may be probed all the same.
 *
 * All of lib/ is built without ftrace sites, because tracing it is noisy and
 * not because it is dangerous. A family of functions is listed here if
 *
 * - they are ordinary functions, which are called and return as C does;
 * - the kernel does not patch them once it has booted;
 * - nothing calls them between a trap and the probe's handler, or on the way
 *   back, or in a return probe's trampoline. (A handler itself may call them.
 *   The kernel skips such a hit, and counts it as missed.)
 *
 * That leaves out memcpy(), memset() and memmove(), which the compiler calls from
 * anywhere; the exception and bug tables; objpool; and the debugging aids.
 * "make soak" probes every function that this list admits.
 */
#include <linux/kernel.h>
#include <linux/string.h>

#include "probe/site/rule.h"

/* Without their leading underscores. A final * stands for any ending. */
static const char * const allowed[] = {
	/* Strings and memory. arm64's, in assembly, begin with __pi_. */
	"strcasecmp", "strcat", "strchr*", "strcmp", "strcpy", "strcspn", "strim", "strlcat",
	"strlcpy", "strlen", "strncasecmp", "strncat", "strnchr*", "strncmp", "strncpy*",
	"strnlen*", "strnstr", "strpbrk", "strrchr", "strreplace", "strscpy*", "strsep", "strspn",
	"strstr", "stpcpy", "sized_strscpy", "skip_spaces", "string_escape_mem", "string_get_size",
	"string_unescape", "sysfs_streq", "sysfs_match_string", "kstrdup_*", "ucs2_*", "bcmp",
	"memchr*", "memcmp", "memcpy_and_pad", "memscan", "memweight",
	"pi_str*", "pi_memchr", "pi_memcmp",

	/* Parsing */
	"hex_to_bin", "hex2bin", "bin2hex", "bcd2bin", "bin2bcd", "base64_*", "kstrto*",
	"parse_integer*", "simple_str*", "memparse", "get_option*", "next_arg", "argv_*", "sscanf",
	"vsscanf", "match_hex", "match_int", "match_octal", "match_strdup", "match_string",
	"match_strlcpy", "match_token", "match_u64", "match_uint", "match_wildcard", "glob_match*",
	"mac_pton", "nla_*", "asn1_ber_decoder", "textsearch_*", "uuid_*", "guid_*",
	"generate_random_*",

	/* Printing */
	"sprintf", "snprintf", "scnprintf", "vsprintf", "vsnprintf", "vscnprintf", "kasprintf*",
	"kvasprintf*", "format_decode", "number", "pointer", "string", "num_to_str", "seq_buf_*",
	"hex_dump_to_buffer", "print_hex_dump", "errname", "ratelimit",

	/* Hashes and random numbers */
	"crc16", "crc32_be*", "crc32_le", "crc32_le_base", "crc32_le_shift", "crc32c_le",
	"crc32c_le_base", "crc32c_le_shift", "crc64_be", "crc_ccitt*", "crc_itu_t", "crc_t10dif",
	"crc_t10dif_update", "siphash_*", "hsiphash_*", "xxh32*", "xxh64*", "prandom_*",

	/* Bitmaps, sorting and searching */
	"bitmap_*", "find_first_*", "find_last_bit", "find_next_*", "find_nth_*", "sbitmap_*",
	"cpumask_any_*", "cpumask_local_spread", "cpumask_next_wrap", "bsearch", "sort", "sort_r",
	"list_sort", "minmax_running_*",

	/* Containers */
	"assoc_array_*", "btree_*", "genradix_*", "ida_*", "idr_*", "interval_tree_*", "kfifo_*",
	"klist_*", "llist_*", "mas_*", "mt_*", "mtree_*", "plist_*", "radix_tree_*", "rb_erase*",
	"rb_first*", "rb_insert_*", "rb_last", "rb_next*", "rb_prev", "rb_replace_node*",
	"rhashtable_*", "rhltable_*", "rht_*", "timerqueue_*", "xa_*", "xas_*", "gen_pool_*",

	/* Counters and objects */
	"atomic_dec_and_*", "dql_*", "errseq_*", "fprop_*", "irq_poll_*", "kobject_*", "kset_*",
	"add_uevent_var", "lockref_*", "percpu_counter_*", "percpu_ref_*", "rcuref_*", "refcount_*",

	/* Moving data */
	"copy_from_user", "copy_to_user", "check_zeroed_user", "copy_from_iter*", "copy_to_iter",
	"copy_page_from_iter*", "copy_page_to_iter*", "fault_in_iov_iter_*", "import_iovec",
	"import_ubuf", "import_single_range", "iovec_from_user", "iov_iter_*", "dup_iter",
	"extract_iter_to_sg", "sg_*", "sgl_*", "ioread*", "iowrite*",
};

bool tt_is_allowed(const char *name)
{
	size_t len;

	/* What the compiler has made of a function goes by that function's name. */
	name += strspn(name, "_");
	len = strcspn(name, ".");

	for (size_t i = 0; i < ARRAY_SIZE(allowed); i++) {
		size_t stem = strcspn(allowed[i], "*");

		if ((len == stem || (len > stem && allowed[i][stem])) &&
		    !strncmp(name, allowed[i], stem))
			return true;
	}
	return false;
}
