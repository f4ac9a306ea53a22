/* SPDX-License-Identifier: GPL-2.0 */
/* DWARF's call frame information, turned into rules that are quick to follow. */
#ifndef TT_SAMPLE_RULES_H
#define TT_SAMPLE_RULES_H

#include <elfutils/libdw.h>

#include "sample/image.h"

/* A new place without a name, for the instruction at @address. @frame may be NULL. */
struct place *rules_compile(Dwarf_Frame *frame, u64 address);

#endif
