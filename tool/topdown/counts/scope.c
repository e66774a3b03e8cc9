// SPDX-License-Identifier: GPL-2.0
/* Names the kinds of scope, and selects among cgroups and processes. */
#include "topdown/counts/scope.h"

#include <string.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

const char *const scope_kind_names[] = { "cpu", "core", "socket", "cgroup", "process", NULL };

/* Whether @path is @top or below it, component by component. Slashes may be doubled or left off. */
static bool is_within(const char *path, const char *top)
{
	for (;;) {
		size_t length;

		path += strspn(path, "/");
		top += strspn(top, "/");
		if (!*top)
			return true;
		length = strcspn(top, "/");
		if (strcspn(path, "/") != length || memcmp(path, top, length) != 0)
			return false;
		path += length;
		top += length;
	}
}

bool key_filter_selects(const struct key_filter *filter, const struct scope *scope)
{
	const char *top = filter->cgroup;

	if (filter->pid)
		return scope->kind == SCOPE_PROCESS && scope->id == filter->pid;
	if (!top)
		return true;
	if (!strncmp(top, CGROUP_MOUNT, strlen(CGROUP_MOUNT)) && is_within(top, CGROUP_MOUNT))
		top += strlen(CGROUP_MOUNT);
	/* Whichever cgroups had no room, they are below the root. */
	if (scope->kind == SCOPE_OTHER)
		return is_within("/", top);
	return scope->kind == SCOPE_CGROUP && is_within(scope->name, top);
}
