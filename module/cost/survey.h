/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_COST_SURVEY_H
#define _TT_COST_SURVEY_H

/* Returns 0, or an error that has been through tt_refuse(). */
int tt_survey(const char *symbol, unsigned long offset);

#endif /* _TT_COST_SURVEY_H */
