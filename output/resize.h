/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_OUTPUT_RESIZE_H
#define _TT_OUTPUT_RESIZE_H

/* Give each ring the number of slots in @text. An error has been through tt_refuse(). */
int tt_resize_to(const char *text);
int tt_resize(unsigned int slots);

#endif /* _TT_OUTPUT_RESIZE_H */
