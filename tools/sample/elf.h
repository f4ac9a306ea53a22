/* SPDX-License-Identifier: GPL-2.0 */
/* Opening ELF files that cannot be trusted, and finding their debug files. */
#ifndef TT_SAMPLE_ELF_H
#define TT_SAMPLE_ELF_H

#include <gelf.h>

#include "util.h"

/* NULL unless the file is a 64-bit one of a sane size. Only the sections that tt needs are seen. */
Elf *elf_open(int fd);

/* The contents of a section, or NULL. @header may be NULL. */
Elf_Data *elf_section(Elf *elf, const char *name, GElf_Shdr *header);

/* The debug file of @elf, which is @path under @root; or NULL. The caller closes *@fd. */
Elf *elf_open_debug(Elf *elf, int root, const char *path, int *fd);

#endif
