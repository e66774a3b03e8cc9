// SPDX-License-Identifier: GPL-2.0
/* Walks the cgroup file system, in its usual places. */
#include "os/cgroup_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "os/containers.h"
#include "util/alloc.h"
#include "util/statfile.h"

#define UNIFIED_LINE "0::"
#define PERF_LINE ":perf_event:"

const char *cgroup_mount(enum hierarchy hierarchy)
{
	if (!access(CGROUP_MOUNT "/cgroup.controllers", F_OK))
		return CGROUP_MOUNT;
	if (hierarchy == HIERARCHY_PERF && !access(CGROUP_MOUNT "/perf_event/tasks", F_OK))
		return CGROUP_MOUNT "/perf_event";
	return CGROUP_MOUNT "/unified";
}

int cgroup_open(enum hierarchy hierarchy, const char *path)
{
	return statfile_open("%s%s/.", cgroup_mount(hierarchy), path);
}

void cgroup_walk(const char *mount, const char *top, bool (*visit)(const char *path, void *context),
		 void *context)
{
	char **paths = NULL;
	size_t nr = 0;

	*APPEND(paths, nr) = xstrdup(top);
	while (nr) {
		AUTO_FREE char *path = paths[--nr];
		AUTO_FREE char *whole = xasprintf("%s%s", mount, path);
		DIR *folder = visit(path, context) ? opendir(whole) : NULL;

		for (const struct dirent *entry; folder && (entry = readdir(folder));)
			if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
			    strcmp(entry->d_name, "..") != 0)
				*APPEND(paths, nr) =
					xasprintf("%s/%s", path[1] ? path : "", entry->d_name);
		if (folder)
			closedir(folder);
	}
	free(paths);
}

static bool note_any(const char *path, void *any)
{
	*(bool *)any |= path[1] != '\0';
	return !path[1];
}

bool cgroup_any(void)
{
	bool any = false;

	cgroup_walk(cgroup_mount(HIERARCHY_UNIFIED), "/", note_any, &any);
	return any;
}

struct finder {
	struct cgroup_search search;
	struct containers *containers;
};

static bool consider(const char *path, void *context)
{
	struct finder *finder = context;
	const char *only_path = cgroup_which_path(finder->search.which);
	struct container_names names;

	if (only_path && !cgroup_below(only_path, path))
		return false;
	names = containers_find(finder->containers, path);
	cgroup_search_add(&finder->search, path, &names);
	return true;
}

static int explain_none(const char *which, struct error *err)
{
	int root = cgroup_open(HIERARCHY_PERF, "/");

	if (root < 0) {
		fail(err, ENOENT, "no cgroups are mounted at " CGROUP_MOUNT);
		return remedy(err, "Mount the host's there, or name a process with -p.");
	}
	close(root);
	if (cgroup_which_path(which))
		fail(err, ENOENT, "there is no cgroup '%.300s'", which);
	else
		fail(err, ENOENT, "no cgroup, unit, pod or container on this host is '%.300s'",
		     which);
	return remedy(err, "'tmactl top --per cgroup' and 'systemd-cgls' list them.%s",
		      geteuid() && !cgroup_which_path(which) ?
			      " Only root can read\nthe containers' names." :
			      "");
}

int cgroup_find(const char *which, struct cgroup_found *found, struct error *err)
{
	struct finder finder = { .search.which = which, .containers = containers_open("") };
	const char *first = cgroup_mount(HIERARCHY_PERF), *second = cgroup_mount(HIERARCHY_UNIFIED);
	struct cgroup_search *search = &finder.search;
	int result = -1;

	cgroup_walk(first, "/", consider, &finder);
	if (!search->nr && strcmp(first, second) != 0)
		cgroup_walk(second, "/", consider, &finder);
	if (!search->nr) {
		explain_none(which, err);
	} else if (!cgroup_search_check(search, false, err)) {
		*found = search->at[--search->nr];
		result = 0;
	}
	cgroup_search_free(search);
	containers_close(finder.containers);
	return result;
}

char *cgroup_of_process(pid_t pid)
{
	AUTO_FREE char *membership = statfile_read("/proc/%d/cgroup", pid);
	const char *line = membership ? strstr(membership, PERF_LINE) : NULL;

	for (const char *at = membership; !line && at; at = text_next_line(at))
		line = strncmp(at, UNIFIED_LINE, strlen(UNIFIED_LINE)) ? NULL : at;
	line = line ? strchr(line, '/') : NULL;
	return line ? xasprintf("%.*s", (int)strcspn(line, "\n"), line) : NULL;
}

char *cgroup_name_here(const char *path)
{
	struct containers *containers = containers_open("");
	struct container_names names = containers_find(containers, path);
	char *name = cgroup_short_name(path, &names);

	containers_close(containers);
	return name;
}

struct census {
	const char *mount;
	struct threads threads;
};

static bool add_members(const char *path, void *context)
{
	struct census *census = context;
	AUTO_FREE char *list = statfile_read("%s%s/cgroup.procs", census->mount, path);

	for (const char *line = list; line && *line; line = text_next_line(line)) {
		struct threads own = process_threads((pid_t)strtol(line, NULL, 10), false);

		for (size_t i = 0; i < own.nr; i++)
			*APPEND(census->threads.at, census->threads.nr) = own.at[i];
		free(own.at);
	}
	return true;
}

struct threads cgroup_threads(const char *path)
{
	struct census census = { .mount = cgroup_mount(HIERARCHY_PERF) };

	cgroup_walk(census.mount, path, add_members, &census);
	if (census.threads.nr || !strcmp(census.mount, cgroup_mount(HIERARCHY_UNIFIED)))
		return census.threads;
	census.mount = cgroup_mount(HIERARCHY_UNIFIED);
	cgroup_walk(census.mount, path, add_members, &census);
	return census.threads;
}
