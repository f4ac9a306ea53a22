/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TT_MOUNT_H
#define TT_MOUNT_H

/* A descriptor for the root of a file system of this type, whether or not it is mounted; or -1. */
int mount_open(const char *type);

#endif
