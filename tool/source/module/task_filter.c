// SPDX-License-Identifier: GPL-2.0
/* Makes and removes a command's cgroup, and picks a tenant's keys by their names. */
#include "source/module/task_filter.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/process.h"
#include "source/common/describe.h"
#include "util/alloc.h"
#include "util/statfile.h"

#define UNIFIED "0::"
#define EVICTIONS 100 /* what is left may fork meanwhile */

struct tenant {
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
static int enclose(struct tenant *tenant, struct error *err)
{
	tenant->parent = cgroup_directory(tenant->pid);
	tenant->own = xasprintf("%s/tmactl-%d", tenant->parent, tenant->pid);
	if ((!mkdir(tenant->own, 0755) || errno == EEXIST) && !move_to(tenant->own, tenant->pid))
		return 0;
	fail(err, errno,
	     "the module follows a command by its cgroup, and %.200s cannot be made: %s",
	     tenant->own, strerror(errno));
	return remedy(err, "That takes root and cgroup v2. '--collector perf' needs neither.");
}

static bool is_family(const struct tenant *tenant, pid_t pid)
{
	for (size_t i = 0; i < tenant->nr_family; i++)
		if (tenant->family[i] == pid)
			return true;
	return false;
}

static void meet_family(struct tenant *tenant)
{
	struct threads threads = process_threads(tenant->pid, true);

	for (size_t i = 0; i < threads.nr; i++)
		if (!is_family(tenant, threads.at[i].pid))
			*APPEND(tenant->family, tenant->nr_family) = threads.at[i].pid;
	free(threads.at);
}

struct tenant *tenant_open(const struct target *target, struct error *err)
{
	struct tenant *tenant = xcalloc(1, sizeof(*tenant));

	tenant->pid = target->pid;
	meet_family(tenant);
	if (!tenant->nr_family)
		fail(err, ESRCH, "process %d has ended, or never was", target->pid);
	else if (!target->at_exec || !enclose(tenant, err))
		return tenant;
	tenant_close(tenant);
	return NULL;
}

static void evict(const struct tenant *tenant)
{
	char *pids = statfile_read("%s/cgroup.procs", tenant->own);

	for (const char *line = pids; line && *line; line = text_next_line(line))
		move_to(tenant->parent, (pid_t)text_column(line, 0));
	free(pids);
}

void tenant_close(struct tenant *tenant)
{
	if (!tenant)
		return;
	for (int i = 0; tenant->own && i < EVICTIONS && rmdir(tenant->own) && errno == EBUSY; i++)
		evict(tenant);
	free(tenant->own);
	free(tenant->parent);
	free(tenant->family);
	free(tenant);
}

enum key_kind tenant_keys(const struct tenant *tenant)
{
	return tenant->own ? KEYS_CGROUP : KEYS_PROCESS;
}

/* The module's paths start at the host's root cgroup, which a container may not see. */
static bool owns(const struct tenant *tenant, const char *name)
{
	const char *last = strrchr(tenant->own ?: name, '/'), *found;

	if (!tenant->own)
		return last && is_family(tenant, (pid_t)strtol(last + 1, NULL, 10));
	found = strstr(name, last);
	return found && strchr("/", found[strlen(last)]);
}

void tenant_extract(struct tenant *tenant, struct counts *counts)
{
	struct counts keys = { .sources = counts->sources, .nr_sources = counts->nr_sources };

	counts->sources = NULL;
	counts->nr_sources = 0;
	counts->keys = KEYS_NONE;
	if (!tenant->own) {
		meet_family(tenant);
		counts_note(counts, "The module misses descendants that live only briefly; perf "
				    "does not.");
	}
	for (size_t i = 0; i < keys.nr_sources; i++) {
		struct source part = keys.sources[i];

		if (!part.name || !owns(tenant, part.name))
			continue;
		part.name = NULL;
		counts_add_sources(counts, &(struct counts){ .sources = &part, .nr_sources = 1 },
				   1);
	}
	counts_source(counts, -1, NULL)->seconds = counts->seconds;
	counts_free(&keys);
}
