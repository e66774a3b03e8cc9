// SPDX-License-Identifier: GPL-2.0
/* Finds CPU quotas, and reads their cpu.stat. */
#include "os/cgroups.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/workload.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/statfile.h"

/* In a mount storm every look-up of a path crawls, so the search is cut short by the clock. */
#define SEARCH_AT_LEAST 32
#define SEARCH_AT_MOST 4096
#define SEARCH_NS (100 * NS_PER_MS)

struct counters {
	double periods, throttled_periods, throttled_seconds;
};

struct quota {
	char *cgroup; /* "" for the root */
	double cpus;
	struct counters before, after;
};

struct quotas {
	char *root;
	int version; /* 0 if no controller was found */
	bool partial;
	struct quota *at;
	size_t nr;
	char *membership; /* the last that was added */
};

struct names {
	char **at;
	size_t nr;
};

static bool exists(const char *folder, const char *name)
{
	int fd = statfile_open("%s/%s", folder, name);

	return fd >= 0 && !close(fd);
}

struct quotas *quotas_open(const char *root)
{
	static const char *const places[] = { "cpu", "cpu,cpuacct", "cpuacct,cpu" };
	struct quotas *quotas = xcalloc(1, sizeof(*quotas));

	if (exists(root, "cgroup.controllers")) {
		quotas->root = xstrdup(root);
		quotas->version = 2;
	}
	for (size_t i = 0; !quotas->version && i < ARRAY_SIZE(places); i++) {
		free(quotas->root);
		quotas->root = xasprintf("%s/%s", root, places[i]);
		quotas->version = exists(quotas->root, "cpu.cfs_quota_us");
	}
	return quotas;
}

void quotas_close(struct quotas *quotas)
{
	if (!quotas)
		return;
	for (size_t i = 0; i < quotas->nr; i++)
		free(quotas->at[i].cgroup);
	free(quotas->at);
	free(quotas->root);
	free(quotas->membership);
	free(quotas);
}

/* Leaves @counters as they are if the cgroup has gone. */
static void read_counters(const struct quotas *quotas, const char *cgroup,
			  struct counters *counters)
{
	char *text = statfile_read("%s%s/cpu.stat", quotas->root, cgroup);

	if (!text)
		return;
	counters->periods = text_keyed(text, "nr_periods");
	counters->throttled_periods = text_keyed(text, "nr_throttled");
	counters->throttled_seconds = quotas->version == 2 ?
					      text_keyed(text, "throttled_usec") / 1e6 :
					      text_keyed(text, "throttled_time") / 1e9;
	free(text);
}

/* Returns false if the controller does not reach @cgroup. @cpus is NaN if there is no limit. */
static bool read_quota(const struct quotas *quotas, const char *cgroup, double *cpus)
{
	char *text = statfile_read("%s%s/%s", quotas->root, cgroup,
				   quotas->version == 2 ? "cpu.max" : "cpu.cfs_quota_us");
	bool reached = text;

	*cpus = text_column(text, 0);
	if (quotas->version == 2) {
		*cpus /= text_column(text, 1);
	} else if (!isnan(*cpus)) {
		free(text);
		text = statfile_read("%s%s/cpu.cfs_period_us", quotas->root, cgroup);
		*cpus /= text_column(text, 0);
	}
	free(text);
	return reached;
}

/* Returns whether the cgroups below it can have quotas. */
static bool add(struct quotas *quotas, const char *cgroup)
{
	struct quota *quota;
	double cpus;

	if (!read_quota(quotas, cgroup, &cpus))
		return !cgroup[0];
	if (isnan(cpus))
		return true;
	quota = APPEND(quotas->at, quotas->nr);
	*quota = (struct quota){ .cgroup = xstrdup(cgroup), .cpus = cpus };
	read_counters(quotas, cgroup, &quota->before);
	quota->after = quota->before;
	return true;
}

static void list_children(const struct quotas *quotas, const char *cgroup, struct names *names)
{
	char *path = xasprintf("%s%s", quotas->root, cgroup);
	DIR *folder = opendir(path);
	struct dirent *entry;

	free(path);
	if (!folder)
		return;
	while (names->nr <= SEARCH_AT_MOST && (entry = readdir(folder)))
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			*APPEND(names->at, names->nr) = xasprintf("%s/%s", cgroup, entry->d_name);
	closedir(folder);
}

void quotas_add_below(struct quotas *quotas, const char *top)
{
	uint64_t deadline = clock_now() + SEARCH_NS;
	struct names names = { 0 };

	if (quotas->version)
		*APPEND(names.at, names.nr) = xstrdup(top);
	for (size_t i = 0; i < names.nr; i++) {
		if (i >= SEARCH_AT_MOST || (i >= SEARCH_AT_LEAST && clock_now() > deadline))
			quotas->partial = true;
		else if (add(quotas, names.at[i]))
			list_children(quotas, names.at[i], &names);
		free(names.at[i]);
	}
	free(names.at);
}

void quotas_add_all(struct quotas *quotas)
{
	quotas_add_below(quotas, "");
}

/* Whether a line "ID:CONTROLLERS:PATH" is that of the hierarchy with the CPU controller. */
static bool is_cpu_line(const char *line, int version)
{
	if (version == 2)
		return !strncmp(line, "0::", 3);
	for (line += strcspn(line, ":\n"); *line == ':' || *line == ',';) {
		size_t length = strcspn(++line, ",:\n");

		if (length == 3 && !strncmp(line, "cpu", 3))
			return true;
		line += length;
		if (*line != ',')
			break;
	}
	return false;
}

static bool is_watched(const struct quotas *quotas, const char *cgroup)
{
	for (size_t i = 0; i < quotas->nr; i++)
		if (!strcmp(quotas->at[i].cgroup, cgroup))
			return true;
	return false;
}

void quotas_add_member(struct quotas *quotas, const char *membership)
{
	const char *line = membership;
	char cgroup[PATH_MAX], *end;

	if (!quotas->version || !line || (quotas->membership && !strcmp(quotas->membership, line)))
		return;
	free(quotas->membership);
	quotas->membership = xstrdup(membership);
	while (line && !is_cpu_line(line, quotas->version))
		line = text_next_line(line);
	line = line ? strstr(line, ":/") : NULL;
	if (!line)
		return;
	/* With a slash at its end, which each turn cuts off with what follows it. */
	snprintf(cgroup, sizeof(cgroup), "%.*s/", (int)strcspn(line + 1, "\n"), line + 1);
	while ((end = strrchr(cgroup, '/'))) {
		*end = '\0';
		if (strcmp(cgroup, "/") != 0 && !is_watched(quotas, cgroup))
			add(quotas, cgroup);
	}
}

void quotas_throttling(struct quotas *quotas, double seconds, struct throttling *throttling)
{
	*throttling = (struct throttling){ .known = quotas->version,
					   .partial = quotas->partial,
					   .version = quotas->version };
	for (size_t i = 0; i < quotas->nr; i++) {
		struct quota *quota = &quotas->at[i];
		const struct counters *before = &quota->before, *after = &quota->after;
		double denied;

		read_counters(quotas, quota->cgroup, &quota->after);
		denied = (after->throttled_seconds - before->throttled_seconds) / seconds;
		if (!(denied > throttling->denied && after->periods > before->periods))
			continue;
		snprintf(throttling->cgroup, sizeof(throttling->cgroup), "%s",
			 quota->cgroup[0] ? quota->cgroup : "/");
		throttling->quota = quota->cpus;
		throttling->denied = denied;
		throttling->periods = (after->throttled_periods - before->throttled_periods) /
				      (after->periods - before->periods);
	}
}
