/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The command of tt overhead, run over and over by a process of tt's own, the
 * runner. The runner leads a process group, so that the module can pause all
 * that the command starts, and so that all of it can be ended.
 */
#ifndef TT_WORKLOAD_H
#define TT_WORKLOAD_H

#include "process.h"

/* @runner.pid is also the id of the process group. It is 0 if there is no workload. */
struct workload {
	struct command runner;
};

/* The runner closes the descriptor @private, so that it cannot keep that open. */
int workload_start(struct workload *w, char **argv, int private);

/* Fail if the command has failed. */
int workload_check(struct workload *w);
void workload_stop(struct workload *w);

#endif
