// SPDX-License-Identifier: GPL-2.0
/* The system calls of the perf collector. */
#include "source/perf/group.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/alloc.h"

int group_add(struct group *group, const struct perf_target *where, const struct tma_event *raw,
	      int event)
{
	bool leads = !group->nr, user_only = raw->flags & TMA_EVENT_F_USER_ONLY;
	struct perf_event_attr attr = {
		.type = where->pmu_type,
		.size = sizeof(attr),
		.config = raw->config,
		.config1 = raw->config1,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED,
		.disabled = leads,
		.pinned = leads && group->pinned,
		.enable_on_exec = leads && where->at_exec,
		.inherit = where->tid > 0 && !where->in_cgroup,
		.exclude_user = !!(raw->flags & TMA_EVENT_F_KERNEL_ONLY),
		.exclude_kernel = user_only,
		.exclude_hv = user_only,
		.exclude_guest = where->host_only,
	};
	int fd;

	if (group->nr == TALLY_MAX_EVENTS)
		return E2BIG;
	fd = (int)syscall(SYS_perf_event_open, &attr, where->tid, where->cpu,
			  leads ? -1 : group->fd[0],
			  PERF_FLAG_FD_CLOEXEC | (where->in_cgroup ? PERF_FLAG_PID_CGROUP : 0));
	if (fd < 0)
		return errno;
	group->fd[group->nr] = fd;
	group->event[group->nr++] = event;
	return 0;
}

void group_enable(const struct group *group)
{
	ioctl(group->fd[0], PERF_EVENT_IOC_ENABLE, 0);
}

void group_disable(const struct group *group)
{
	ioctl(group->fd[0], PERF_EVENT_IOC_DISABLE, 0);
}

enum group_state group_read(const struct group *group, struct group_reading *reading)
{
	ssize_t size = read(group->fd[0], reading, sizeof(*reading));

	if (!size)
		return GROUP_EVICTED;
	for (int i = 0; group->own && i < group->nr; i++)
		reading->value[i] = group->own[i].shown;
	return size > 0 && reading->nr == (uint64_t)group->nr ? GROUP_READ : GROUP_UNREADABLE;
}

/* The leader goes last, or the kernel would go on counting the others as groups of their own. */
void group_close(struct group *group)
{
	if (group->nr)
		group_disable(group);
	while (group->nr)
		close(group->fd[--group->nr]);
}

void group_detach(struct group *group, int **fds, size_t *nr_fds)
{
	while (group->nr)
		*APPEND(*fds, *nr_fds) = group->fd[--group->nr];
}
