// SPDX-License-Identifier: GPL-2.0
/* Makes and removes a command's cgroup, and picks the target's keys by their names. */
#include "source/module/task_filter.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/cgroup_tree.h"
#include "source/common/evsel.h"
#include "source/common/perf_record.h"
#include "topdown/counts/arithmetic.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/statfile.h"

#define UNIFIED "0::"
#define EVICTIONS 100 /* what is left may fork meanwhile */
#define RING_MEMORY_A_CPU ((size_t)128 << 10)

struct task_filter {
	pid_t pid;
	/* For a command: the directories of its cgroup and of the one above. Otherwise NULL. */
	char *own, *parent;
	/* For a process: it, and all descendants that were ever seen. */
	struct family family;
	struct evsel_target where;
	struct evsel forks;
	struct pollfd *fds;
	size_t nr_fds;
	bool missed_forks;
	/* For a cgroup: its path, and the ids of it and of those below it at the start. */
	const char *cgroup;
	uint64_t *ids;
	size_t nr_ids;
};

static char *cgroup_directory(pid_t pid)
{
	const char *root = cgroup_mount(HIERARCHY_UNIFIED);
	char *membership = statfile_read("/proc/%d/cgroup", pid), *directory;
	const char *line = membership;

	while (line && strncmp(line, UNIFIED, strlen(UNIFIED)) != 0)
		line = text_next_line(line);
	line = line ? line + strlen(UNIFIED) : "";
	directory = xasprintf("%s%.*s", root, (int)strcspn(line, "\n"), line);
	free(membership);
	return directory;
}

static int move_to(const char *directory, pid_t pid)
{
	char *path = xasprintf("%s/cgroup.procs", directory);
	FILE *file = fopen(path, "r+e");

	free(path);
	if (!file)
		return -1;
	fprintf(file, "%d\n", pid);
	return fclose(file);
}

/* Below the cgroup that it is in, so that every limit on it still holds. */
static int enclose(struct task_filter *filter, struct error *err)
{
	filter->parent = cgroup_directory(filter->pid);
	filter->own = xasprintf("%s/tmactl-%d", filter->parent, filter->pid);
	if ((!mkdir(filter->own, 0755) || errno == EEXIST) && !move_to(filter->own, filter->pid))
		return 0;
	fail(err, errno,
	     "the module follows a command by its cgroup, and %.200s cannot be made: %s",
	     filter->own, strerror(errno));
	return remedy(err, "That takes root and cgroup v2. '--collector perf' needs neither.");
}

/* Returns whether any of it is alive. */
static bool meet_family(struct task_filter *filter)
{
	struct threads threads = process_threads(filter->pid, true);

	for (size_t i = 0; i < threads.nr; i++)
		family_add(&filter->family, threads.at[i].pid);
	free(threads.at);
	return threads.nr;
}

static void watch_forks(struct task_filter *filter, const struct cpuset *cpus)
{
	struct perf_event_attr attr = evsel_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attr.disabled = 0;
	attr.exclude_kernel = attr.task = 1;
	filter->forks = (struct evsel){ attr, .cpus = *cpus };
	process_raise_file_limit();
	filter->missed_forks =
		evsel_rings_open(&filter->where, cpus, RING_MEMORY_A_CPU * cpuset_count(cpus)) ||
		evsel_open(&filter->forks, &filter->where);
	for (size_t i = 0; i < filter->where.nr_rings; i++)
		*APPEND(filter->fds, filter->nr_fds) =
			(struct pollfd){ .fd = filter->where.rings[i].fd, .events = POLLIN };
}

/* A process that has ended still has its counts, and so stays. */
static void take_fork(const struct perf_event_header *header, void *context)
{
	struct task_filter *filter = context;
	struct record record;

	if (!record_parse(header, &filter->forks.attr, &record))
		return;
	filter->missed_forks |= record.kind == RECORD_LOST;
	if (record.kind == RECORD_FORK && family_has(&filter->family, record.parent))
		family_add(&filter->family, record.pid);
}

struct pollfd *task_filter_fds(const struct task_filter *filter, size_t *nr)
{
	*nr = filter->nr_fds;
	return filter->fds;
}

void task_filter_follow(struct task_filter *filter)
{
	if (filter->where.nr_rings)
		rings_drain(filter->where.rings, filter->where.nr_rings, clock_now(), take_fork,
			    filter);
}

/* A cgroup's id is the number of its inode. */
static bool add_id(const char *path, void *context)
{
	AUTO_FREE char *folder = xasprintf("%s%s", cgroup_mount(HIERARCHY_UNIFIED), path);
	struct task_filter *filter = context;
	struct stat status;

	if (!stat(folder, &status))
		*APPEND(filter->ids, filter->nr_ids) = status.st_ino;
	return true;
}

static struct task_filter *follow_cgroup(struct task_filter *filter, struct error *err)
{
	cgroup_walk(cgroup_mount(HIERARCHY_UNIFIED), filter->cgroup, add_id, filter);
	if (filter->nr_ids)
		return filter;
	fail(err, EOPNOTSUPP, "the module counts by cgroup v2, which has no '%.300s'",
	     filter->cgroup);
	remedy(err, "'--collector perf' can follow one of version 1.");
	task_filter_close(filter);
	return NULL;
}

struct task_filter *task_filter_open(const struct target *target, const struct cpuset *cpus,
				     struct error *err)
{
	struct task_filter *filter = xcalloc(1, sizeof(*filter));

	filter->pid = target->pid;
	filter->cgroup = target->cgroup;
	if (filter->cgroup)
		return follow_cgroup(filter, err);
	family_init(&filter->family, filter->pid);
	if (!target->at_exec)
		watch_forks(filter, cpus);
	if (!meet_family(filter))
		fail(err, ESRCH, "process %d has ended, or never was", target->pid);
	else if (!target->at_exec || !enclose(filter, err))
		return filter;
	task_filter_close(filter);
	return NULL;
}

static void evict(const struct task_filter *filter)
{
	char *pids = statfile_read("%s/cgroup.procs", filter->own);

	for (const char *line = pids; line && *line; line = text_next_line(line))
		move_to(filter->parent, (pid_t)text_column(line, 0));
	free(pids);
}

void task_filter_close(struct task_filter *filter)
{
	if (!filter)
		return;
	for (int i = 0; filter->own && i < EVICTIONS && rmdir(filter->own) && errno == EBUSY; i++)
		evict(filter);
	free(filter->own);
	free(filter->parent);
	evsel_close(&filter->forks);
	evsel_rings_close(&filter->where);
	free(filter->fds);
	family_free(&filter->family);
	free(filter->ids);
	free(filter);
}

enum key_kind task_filter_keys(const struct task_filter *filter)
{
	return filter->own || filter->cgroup ? KEYS_CGROUP : KEYS_PROCESS;
}

/* The module's paths start at the host's root cgroup, which a container may not see. */
static bool owns(const struct task_filter *filter, const struct scope *scope)
{
	const char *last, *found;

	for (size_t i = 0; scope->kind == SCOPE_CGROUP && i < filter->nr_ids; i++)
		if (scope->born == filter->ids[i])
			return true;
	if (filter->cgroup)
		return scope->kind == SCOPE_CGROUP && cgroup_below(scope->name, filter->cgroup);
	if (!filter->own)
		return scope->kind == SCOPE_PROCESS && family_has(&filter->family, scope->id);
	last = strrchr(filter->own, '/');
	found = scope->kind == SCOPE_CGROUP ? strstr(scope->name, last) : NULL;
	return found && strchr("/", found[strlen(last)]);
}

void task_filter_extract(struct task_filter *filter, struct counts *counts)
{
	struct counts own = { 0 };
	struct scope_counts *total = counts_scope(&own, TOTAL_SCOPE);

	counts_add_header(&own, counts);
	own.keys = KEYS_NONE;
	if (counts_find(counts, &OTHER_SCOPE, false))
		notes_add(&own.notes, "The module's table was full, so some of the target may be "
				      "missing; perf has no such limit.");
	task_filter_follow(filter);
	if (filter->missed_forks) {
		meet_family(filter);
		notes_add(&own.notes,
			  "The module misses descendants that live only briefly; perf does not.");
	}
	for (size_t i = 0; i < counts->nr_scopes; i++)
		if (owns(filter, &counts->scopes[i].of))
			scope_add(total, &counts->scopes[i], 1);
	total->seconds = counts->seconds;
	counts_free(counts);
	*counts = own;
}
