/* SPDX-License-Identifier: GPL-2.0 */
/* A file of command-line options. */
#ifndef TT_WORDS_H
#define TT_WORDS_H

#include "util.h"

/* Add its words to *@words. Quotes, backslashes and comments are the shell's; nothing is expanded. */
int words_read(const char *path, char ***words, size_t *count);

#endif
