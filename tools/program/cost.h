/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel takes to bring about a hit in a program. The module times the rest of a hit. */
#ifndef TT_PROGRAM_COST_H
#define TT_PROGRAM_COST_H

#include "common/parse/def.h"
#include "util.h"

/* Fill in the times of @in; with zeros, if they cannot be measured. */
void cost_of_trap(struct tt_in_file *in, bool is_return, bool stepped);

/* A draft() of @in, as a definition has it after its site. */
char *in_file_text(const struct tt_in_file *in);

#endif
