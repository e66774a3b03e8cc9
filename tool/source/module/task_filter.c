// SPDX-License-Identifier: GPL-2.0
/* Makes and removes a command's cgroup, and picks the target's keys by their names. */
#include "source/module/task_filter.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/process.h"
#include "topdown/counts/arithmetic.h"
#include "util/alloc.h"
#include "util/statfile.h"

#define UNIFIED "0::"
#define EVICTIONS 100 /* what is left may fork meanwhile */

struct task_filter {
	pid_t pid;
	/* For a command: the directories of its cgroup and of the one above. Otherwise NULL. */
	char *own, *parent;
	/* For a process: it, and all descendants that were ever seen. */
	pid_t *family;
	size_t nr_family;
};

static char *cgroup_directory(pid_t pid)
{
	const char *root = access("/sys/fs/cgroup/cgroup.controllers", F_OK) ?
				   "/sys/fs/cgroup/unified" :
				   "/sys/fs/cgroup";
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

static bool is_family(const struct task_filter *filter, pid_t pid)
{
	for (size_t i = 0; i < filter->nr_family; i++)
		if (filter->family[i] == pid)
			return true;
	return false;
}

static void meet_family(struct task_filter *filter)
{
	struct threads threads = process_threads(filter->pid, true);

	for (size_t i = 0; i < threads.nr; i++)
		if (!is_family(filter, threads.at[i].pid))
			*APPEND(filter->family, filter->nr_family) = threads.at[i].pid;
	free(threads.at);
}

struct task_filter *task_filter_open(const struct target *target, struct error *err)
{
	struct task_filter *filter = xcalloc(1, sizeof(*filter));

	filter->pid = target->pid;
	meet_family(filter);
	if (!filter->nr_family)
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
	free(filter->family);
	free(filter);
}

enum key_kind task_filter_keys(const struct task_filter *filter)
{
	return filter->own ? KEYS_CGROUP : KEYS_PROCESS;
}

/* The module's paths start at the host's root cgroup, which a container may not see. */
static bool owns(const struct task_filter *filter, const struct scope *scope)
{
	const char *last, *found;

	if (!filter->own)
		return scope->kind == SCOPE_PROCESS && is_family(filter, scope->id);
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
	if (!filter->own) {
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
