// SPDX-License-Identifier: GPL-2.0
/*
 * Holds timetrace's integer formatting against this kernel's snprintf(): every
 * set of flags, with every conversion, over widths, precisions, lengths and
 * seeded values. Loading fails, and logs the case, if they differ anywhere.
 */
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/vmalloc.h>

#include "timetrace.h"

#define LONGEST		24	/* the width and precision past which nothing changes */
#define LINE		64

static unsigned int values = 1;
module_param(values, uint, 0444);

static unsigned int cases;
module_param(cases, uint, 0444);

static struct rnd_state state;

static u64 any_value(void)
{
	u32 choice = prandom_u32_state(&state);
	u64 value = (u64)prandom_u32_state(&state) << 32 | prandom_u32_state(&state);

	if (choice % 8 == 0)
		return 0;
	value = (choice % 8 == 1 ? BIT_ULL(63) : value) >> (choice >> 8) % 64;
	return choice & BIT(20) ? -value : value;
}

/* Record one case, and append to @wanted what the kernel makes of it. */
static char *one_case(char *wanted, unsigned int flags, int width, int precision, char conversion)
{
	static const char *const lengths[] = { "", "h", "hh", "l", "ll", "L", "z", "t" };
	const char *length = lengths[prandom_u32_state(&state) % ARRAY_SIZE(lengths)];
	char format[32], *end = format;
	u64 value = any_value();
	int i;

	*end++ = '%';
	for (i = 0; i < 5; i++)
		if (flags & BIT(i))
			*end++ = "-+ #0"[i];
	if (width)
		end += sprintf(end, "%d", width);
	if (precision >= 0)
		end += sprintf(end, ".%d", precision);
	sprintf(end, "%s%c", length, conversion);

	tt_record1(format, value);
	cases++;
	wanted += sprintf(wanted, format, value);
	return wanted + sprintf(wanted, "; ");
}

static int __init printf_init(void)
{
	size_t size = 32 * (LONGEST + 1) * (LONGEST + 2) * LINE * values;
	char *wanted = vmalloc(2 * size), *got = wanted + size, *end = wanted;
	int width, precision, err;
	unsigned int flags, i;
	size_t at;

	if (!wanted)
		return -ENOMEM;
	prandom_seed_state(&state, 2016);
	for (flags = 0; flags < 32; flags++) {
		for (width = 0; width <= LONGEST; width++)
			for (precision = -1; precision <= LONGEST; precision++)
				for (i = 0; i < values; i++)
					end = one_case(end, flags, width, precision,
						       "diuxXo"[cases % 6]);
		cond_resched();
	}
	end[-2] = '\0';

	err = tt_get_messages(got, size);
	for (at = 0; !err && (wanted[at] || got[at]); at++) {
		if (wanted[at] != got[at]) {
			at -= min_t(size_t, at, 30);
			pr_info("the kernel: \"%.60s\", timetrace: \"%.60s\"\n", wanted + at, got + at);
			err = -EBADMSG;
		}
	}
	vfree(wanted);
	return err;
}

static void __exit printf_exit(void)
{
}

module_init(printf_init);
module_exit(printf_exit);

MODULE_DESCRIPTION("timetrace's integers against the kernel's");
MODULE_LICENSE("GPL");
