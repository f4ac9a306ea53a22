/* SPDX-License-Identifier: GPL-2.0 */
/* Events and notes as the lines of a text trace. */
#ifndef TT_PRINT_H
#define TT_PRINT_H

#include "common/decode/decode.h"
#include "common/decode/note.h"
#include "util.h"

void print_event(FILE *out, const struct tt_decoder *decoder, const struct tt_event *event);
void print_note(FILE *out, const struct tt_note *note);

/* Print the binary trace in @fd. A damaged one is printed up to the damage, and fails. */
int print_trace(int fd, const char *name);

#endif
