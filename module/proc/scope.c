// SPDX-License-Identifier: GPL-2.0
/* The requests about a recording's scope. */
#include "lib/error.h"
#include "probe/scope.h"
#include "proc/recording.h"

int tt_do_scope(struct tt_recording *r, struct tt_request *request)
{
	if (r->owner.listening)
		return tt_refuse(-EINVAL, "a recording's scope comes before its start");
	if (request->arg > INT_MAX)
		return -ERANGE;
	r->owner.scope = r->owner.scope ?: tt_scope_create();
	if (!r->owner.scope)
		return tt_refuse(-ENOMEM, "out of memory");

	if (request->kind == TT_SCOPE_CGROUP)
		return tt_scope_set_cgroup(r->owner.scope, request->arg);
	if (request->kind == TT_SCOPE_CPU)
		return tt_scope_add_cpu(r->owner.scope, request->arg);
	return tt_scope_add_process(r->owner.scope, request->arg);
}

int tt_do_ask_scope(struct tt_recording *r, struct tt_request *request)
{
	bool has = tt_scope_has_task(r->owner.scope, min_t(u64, request->arg, UINT_MAX));

	return tt_give(request, &has, sizeof(has));
}
