// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "output/decode/header.h"

/* A name from elsewhere, made fit to be a value: one word of plain characters. */
static const char *one_word(char word[__NEW_UTS_LEN + 1], const char *name)
{
	int i;

	for (i = 0; i < __NEW_UTS_LEN && name[i]; i++)
		word[i] = name[i] > ' ' && name[i] <= '~' ? name[i] : '_';
	word[i] = '\0';
	return i ? word : "unknown";
}

size_t tt_rate_line(char *buf, u64 hz)
{
	return sprintf(buf, "cpu_khz: %llu\n", (hz + 500) / 1000);
}

/* @boot is empty if the id of the boot is not known. */
size_t tt_machine_line(char *buf, const struct new_utsname *uts, unsigned int cpus, u64 hz,
		       const char *boot)
{
	char words[3][__NEW_UTS_LEN + 1];

	return sprintf(buf, "# timetrace: version=1 host=%s arch=%s kernel=%s cpus=%u hz=%llu%s%s\n",
		       one_word(words[0], uts->nodename), one_word(words[1], uts->machine),
		       one_word(words[2], uts->release), cpus, hz, *boot ? " boot=" : "", boot);
}

size_t tt_clocks_line(char *buf, const struct tt_clocks *c)
{
	return sprintf(buf,
		       "# clock: ticks=%llu mono_raw=%llu mono=%llu real=%llu sched_clock=%llu local_clock=%llu\n",
		       c->ticks, c->mono_raw, c->mono, c->real, c->sched_clock, c->local_clock);
}

size_t tt_counts_line(char *buf, const struct tt_counts *n)
{
	return sprintf(buf,
		       "# events: shown=%llu overwritten=%llu trimmed=%llu dropped=%llu torn=%llu missed=%llu\n",
		       n->shown, n->overwritten, n->trimmed, n->dropped, n->torn, n->missed);
}
