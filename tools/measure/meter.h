/* SPDX-License-Identifier: GPL-2.0 */
/* What tt overhead and tt sites share: the sole use of /proc/timetrace_measure and the sysctl. */
#ifndef TT_METER_H
#define TT_METER_H

#include "measure/function.h"
#include "measure/workload.h"
#include "optimization.h"
#include "recording.h"

/**
 * struct meter - a turn at measuring
 * @status: the module's, at the start
 * @recording: puts the sysctl back when it closes
 * @optimization: the sysctl, at the start
 * @will_restore: @recording has been told to put the sysctl back
 * @pins: the sysctl could not be set to 0, so the module must keep its probes traps
 * @workload: what keeps the site busy, if anything
 * @refusal: see meter_ask()
 */
struct meter {
	struct tt_status status;
	struct recording recording;
	enum optimization optimization;
	bool will_restore;
	bool pins;
	struct workload workload;
	const char *refusal;
};

/* The caller closes @m even after a failure. That ends the workload and restores the sysctl. */
int meter_open(struct meter *m);
void meter_close(struct meter *m);

int meter_start_workload(struct meter *m, char **argv);
int meter_optimize(struct meter *m, bool on);

/*
 * Run a command of /proc/timetrace_measure. Returns its reply, to be freed, or
 * NULL. If the module has refused the command, nothing is printed, so that the
 * caller can try something else, and @m->refusal says why. After any other
 * failure @m->refusal is NULL. meter_fail() gives up in either case.
 */
__printf(2, 3) char *meter_ask(struct meter *m, const char *fmt, ...);
int meter_fail(const struct meter *m);

/* Survey the function that holds a site. This turns optimisation on. */
int meter_survey(struct meter *m, struct function *f, const char *symbol, uint64_t offset);

#endif
