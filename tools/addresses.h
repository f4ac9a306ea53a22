/* SPDX-License-Identifier: GPL-2.0 */
/* Printing another kernel's addresses as that kernel would have, for tt print and tt recover. */
#ifndef TT_ADDRESSES_H
#define TT_ADDRESSES_H

#include "common/binary.h"
#include "util.h"

/**
 * struct kallsym - a symbol
 * @address: its start
 * @size: up to the next symbol, as the kernel counts it
 * @name: its name
 * @module: NULL in the kernel proper
 * @is_code: it is no variable
 */
struct kallsym {
	u64 address;
	u64 size;
	char *name;
	const char *module;
	bool is_code;
};

/* The address whose symbol names @value under @fmt. A return address can be past its caller's end. */
u64 address_to_name(const char *fmt, u64 value);

/* For &tt_decoder.pointer. @symbol holds that address, or is NULL. @errors is what %pe prints. */
int print_address(char *buf, size_t size, const char *fmt, u64 value, const struct kallsym *symbol,
		  char errors[TT_ERROR_NAMES][TT_ERROR_NAME_SIZE]);

/* The kernel's names are plain ASCII. In a damaged file, put "?" for whatever else they have. */
void make_plain(char *names, size_t len);

#endif
