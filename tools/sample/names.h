/* SPDX-License-Identifier: GPL-2.0 */
/* The names of frames, as they stand in a sample's line. */
#ifndef TT_SAMPLE_NAMES_H
#define TT_SAMPLE_NAMES_H

#include "recording.h"

#define NAME_MAX_RAW	16384	/* a longer symbol is ignored */

static inline size_t hash_bits(u64 key, unsigned int bits)
{
	return key * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/* A new string that is of modest length, and can pass neither for two frames nor for a field. */
char *names_clean(const char *text);

/* The same for a symbol, demangled, and without its version and its parameters. */
char *names_of_function(const char *symbol);

/**
 * struct kernel_name - what an address in the kernel is
 * @address: the address
 * @since: the name is right only for later samples
 * @round: the name may change at any time, and was asked for in this round; or 0
 * @name: NULL if it has none
 * @is_softirq: the function runs the softirqs
 * @is_entry: x86 enters the kernel here, so the next frame was interrupted, and made no call
 * @is_exec: the function replaces a program, whose registers then mean nothing
 */
struct kernel_name {
	u64 address;
	u64 since;
	u64 round;
	char *name;
	bool is_softirq;
	bool is_entry;
	bool is_exec;
};

/* The module names the addresses. Call this before each round of samples. */
void names_refresh(struct recording *module);

/* The result lasts until the next call. */
const struct kernel_name *names_in_kernel(struct recording *module, u64 address);

#endif
