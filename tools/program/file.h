/* SPDX-License-Identifier: GPL-2.0 */
/* A program or a library, as far as probes need to know it. Any user may have made the file. */
#ifndef TT_PROGRAM_FILE_H
#define TT_PROGRAM_FILE_H

#include <elfutils/libdw.h>
#include <sys/stat.h>

#include "program/arch.h"

/* @name has no version. @is_imported: another file defines it. */
struct program_symbol {
	const char *name;
	u64 address;
	u8 type;
	u8 other;
	bool is_local;
	bool is_imported;
};

/**
 * struct program - the file
 * @next: the one that was opened before it
 * @fd: stays open
 * @status: of @fd
 * @elf: its contents
 * @frames: its .eh_frame, or NULL
 * @is_stripped: @symbols are only those that the dynamic linker needs
 * @is_library: other programs may load it
 * @is_go: Go's linker has made it
 * @symbols: by address; of those at one address, the best-known name comes first
 * @count: entries in @symbols
 */
struct program {
	struct program *next;
	int fd;
	struct stat status;
	Elf *elf;
	Dwarf_CFI *frames;
	bool is_stripped;
	bool is_library;
	bool is_go;
	struct program_symbol *symbols;
	size_t count;
};

/* Returns NULL, or a draft() that says why the file is of no use. Each file is read once. */
char *program_open(const char *path, const struct program **program);

/* Is it linked with a library whose name matches, as for fnmatch() with FNM_EXTMATCH? */
bool program_needs(const struct program *p, const char *pattern);

/* Find the place in the file of the code at @address, and read its start. False if it is no code. */
bool program_code_at(const struct program *p, u64 address, u64 *offset, union code *code);

#endif
