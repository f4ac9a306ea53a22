/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The command of tt overhead, run over and over by a process of tt's own, the
 * runner. The runner leads a process group, so that the module can pause all
 * that the command starts, and so that all of it can be ended.
 */
#ifndef TT_WORKLOAD_H
#define TT_WORKLOAD_H

#include "process.h"

/* @runner->pid is also the group's id. The runner closes @private, so as not to keep it open. */
int workload_start(struct command *runner, char **argv, int private);

/* Fail if the command has failed. */
int workload_check(struct command *runner);
void workload_stop(struct command *runner);

#endif
