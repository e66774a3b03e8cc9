// SPDX-License-Identifier: GPL-2.0
/* From sysfs and the cgroups' files. */
#include "source/waits/names.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "os/cgroup_tree.h"
#include "util/alloc.h"
#include "util/names.h"
#include "util/statfile.h"

#define MINOR_BITS 20

static char *name_disk(uint64_t number)
{
	unsigned int major = number >> MINOR_BITS, minor = number & ((1 << MINOR_BITS) - 1);
	AUTO_FREE char *link = xasprintf("/sys/dev/block/%u:%u", major, minor);
	char path[PATH_MAX] = "";

	if (readlink(link, path, sizeof(path) - 1) > 0)
		return xstrdup(names_base(path));
	return xasprintf("%u:%u", major, minor);
}

static bool has_quota(const char *path)
{
	AUTO_FREE char *limit =
		statfile_read("%s%s/cpu.max", cgroup_mount(HIERARCHY_UNIFIED), path);
	bool has = text_column(limit, 0) > 0;

	return has;
}

/* The nearest with a quota, going up from the process's own. */
static char *name_throttled(pid_t pid)
{
	AUTO_FREE char *own = cgroup_of_process(pid);
	AUTO_FREE char *path = own ? xstrdup(own) : NULL;

	if (!own)
		return NULL;
	for (char *slash; !has_quota(path) && (slash = strrchr(path, '/'));)
		*slash = '\0';
	return cgroup_name_here(path[0] ? path : own);
}

char *wait_name_here(const struct wait_on *on, pid_t pid)
{
	if (on->kind == WAIT_DISK && on->object)
		return name_disk(on->object);
	return on->kind == WAIT_THROTTLED ? name_throttled(pid) : NULL;
}
