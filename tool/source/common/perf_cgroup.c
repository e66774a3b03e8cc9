// SPDX-License-Identifier: GPL-2.0
/* Tries an idle event first, so that a refusal of the cgroup is not blamed on a real one. */
#include "source/common/perf_cgroup.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/cgroup_tree.h"

/* A lack of permission is left for the real event to explain. */
static bool is_refused(int folder)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, sizeof(attr), PERF_COUNT_SW_DUMMY,
					.disabled = 1, .exclude_kernel = 1 };
	int event = (int)syscall(SYS_perf_event_open, &attr, folder, sched_getcpu(), -1,
				 PERF_FLAG_PID_CGROUP | PERF_FLAG_FD_CLOEXEC);

	if (event < 0)
		return errno == EINVAL || errno == ENOENT || errno == EBADF;
	close(event);
	return false;
}

int perf_cgroup_open(const char *path, struct error *err)
{
	int folder = cgroup_open(HIERARCHY_PERF, path);

	if (folder < 0) {
		fail(err, ESRCH, "the cgroup '%.300s' is gone, or not in %s", path,
		     cgroup_mount(HIERARCHY_PERF));
		return remedy(err, "Name one of its processes with -p.");
	}
	if (!is_refused(folder))
		return folder;
	close(folder);
	fail(err, EINVAL, "this kernel's perf cannot follow the cgroups in %s",
	     cgroup_mount(HIERARCHY_PERF));
	return remedy(err, "That takes CONFIG_CGROUP_PERF. Name a process with -p instead.");
}
