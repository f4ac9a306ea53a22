/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TT_COLUMNS_FILL_H
#define TT_COLUMNS_FILL_H

/* Answer the requests on standard input, until it ends. */
int fill_templates(void);

#endif
