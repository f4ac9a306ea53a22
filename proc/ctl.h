/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_CTL_H
#define _TT_CTL_H

#include "proc/command.h"

extern const struct tt_command_file tt_ctl_file;

#endif /* _TT_CTL_H */
