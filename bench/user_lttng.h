/* SPDX-License-Identifier: GPL-2.0 */
/* The peer's event of four integers. LTTng includes this file several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "user_lttng.h"

#if !defined(USER_LTTNG_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define USER_LTTNG_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(bench, event,
			   LTTNG_UST_TP_ARGS(uint32_t, a, uint32_t, b, uint32_t, c, uint32_t, d),
			   LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, a, a)
					       lttng_ust_field_integer(uint32_t, b, b)
					       lttng_ust_field_integer(uint32_t, c, c)
					       lttng_ust_field_integer(uint32_t, d, d)))

#endif

#include <lttng/tracepoint-event.h>
