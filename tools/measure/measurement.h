/* SPDX-License-Identifier: GPL-2.0 */
/* What tt overhead and tt sites share: the sole use of the module's measurements and the sysctl. */
#ifndef TT_MEASUREMENT_H
#define TT_MEASUREMENT_H

#include "measure/function.h"
#include "measure/workload.h"
#include "optimization.h"
#include "recording.h"

/**
 * struct measurement - a turn at measuring
 * @status: the module's, at the start
 * @facts: as the module last gave them
 * @recording: puts the sysctl back when it closes
 * @optimization: the sysctl, at the start
 * @will_restore: @recording has been told to put the sysctl back
 * @pins: the sysctl could not be set to 0, so the module must keep its probes traps
 * @workload: the runner that keeps the site busy; its pid is 0 if there is none
 * @refusal: see measurement_round()
 */
struct measurement {
	struct tt_status status;
	struct tt_facts *facts;
	struct recording recording;
	enum optimization optimization;
	bool will_restore;
	bool pins;
	struct command workload;
	const char *refusal;
};

/* The caller closes @m even after a failure. That ends the workload and restores the sysctl. */
int measurement_open(struct measurement *m);
void measurement_close(struct measurement *m);

int measurement_optimize(struct measurement *m, bool on);

/* Bring @m->facts up to date. */
int measurement_facts(struct measurement *m);

/* Survey a site's function, or with no @symbol the built-in one's. This turns optimisation on. */
int measurement_survey(struct measurement *m, struct tt_survey **f, const char *symbol, u64 offset);

/*
 * Returns a round, to be freed, or NULL. If the module has refused it, nothing is
 * printed, so that the caller can try something else, and @m->refusal says why. After
 * any other failure @m->refusal is NULL. measurement_fail() gives up in either case.
 */
struct tt_round *measurement_round(struct measurement *m, enum tt_measure_kind kind,
				   struct tt_experiment how);
int measurement_fail(const struct measurement *m);

#endif
