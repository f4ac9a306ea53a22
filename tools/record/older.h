/* SPDX-License-Identifier: GPL-2.0 */
/* The files of an older run of --repeat, which must not be taken for this run's. */
#ifndef TT_OLDER_H
#define TT_OLDER_H

/* Rename the traces @path and @path.N, by putting "old-" before their names. */
int older_set_aside(const char *path);

#endif
