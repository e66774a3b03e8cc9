// SPDX-License-Identifier: GPL-2.0
/* Names the kinds of scope, and selects among cgroups and processes. */
#include "topdown/counts/scope.h"

#include <string.h>

#include "topdown/counts/cgroup_path.h"

const char *const scope_kind_names[] = {
	"cpu", "core", "socket", "cgroup", "process", "pod", NULL
};

bool key_filter_selects(const struct key_filter *filter, const struct scope *scope)
{
	const char *top = filter->cgroup;

	if (filter->pid)
		return scope->kind == SCOPE_PROCESS && scope->id == filter->pid;
	if (!top)
		return true;
	if (!strncmp(top, CGROUP_MOUNT, strlen(CGROUP_MOUNT)) && cgroup_below(top, CGROUP_MOUNT))
		top += strlen(CGROUP_MOUNT);
	/* Whichever cgroups had no room, they are below the root. */
	if (scope->kind == SCOPE_OTHER)
		return cgroup_below("/", top);
	return scope->kind == SCOPE_CGROUP && cgroup_below(scope->name, top);
}
