/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_COST_SURVEY_H
#define _TT_COST_SURVEY_H

#include "common/measure.h"

/* An error has been through tt_refuse(). Even then, kvfree() whatever *@found has become. */
int tt_survey(const char *symbol, u64 offset, struct tt_survey **found);

#endif /* _TT_COST_SURVEY_H */
