// SPDX-License-Identifier: GPL-2.0
/*
 * A key that is only quiet keeps its counters, also when a new collection has not met it yet. The
 * module or the host tells which have ended; where neither can, time does.
 */
#include "cmd/export/expiry.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/prometheus.h"
#include "uapi/tma.h"
#include "util/alloc.h"
#include "util/escape.h"

#define MAX_QUIET_SECONDS 3600
#define QUIET "quiet_seconds" /* beside a key's metrics */
#define CGROUPS "/sys/fs/cgroup"
/* The kernel's constant for the inode of the first PID namespace. */
#define HOST_PID_NAMESPACE 0xeffffffc

enum fate {
	FATE_UNKNOWN,
	FATE_LIVES,
	FATE_ENDED,
};

/* Only the true root of the unified hierarchy lacks cgroup.type; a container's root has one. */
static bool sees_all(enum key_kind keys)
{
	struct stat status;

	if (keys == KEYS_CGROUP)
		return !access(CGROUPS "/cgroup.controllers", F_OK) &&
		       access(CGROUPS "/cgroup.type", F_OK);
	return !stat("/proc/self/ns/pid", &status) && status.st_ino == HOST_PID_NAMESPACE;
}

/* Whether @name was neither cut nor escaped. systemd's own \x2d and the like are part of a path. */
static bool is_whole_path(const char *name)
{
	for (const char *at = strstr(name, "\\x"); at; at = strstr(at + 1, "\\x"))
		if (at[2] < '2' || at[2] > '6')
			return false;
	return *name == '/' && strlen(name) < TMA_MAX_KEY_NAME - 1;
}

static enum fate cgroup_fate(const char *name)
{
	AUTO_FREE char *path = xasprintf(CGROUPS "%s", name);

	if (!access(path, F_OK))
		return FATE_LIVES;
	return errno == ENOENT && is_whole_path(name) ? FATE_ENDED : FATE_UNKNOWN;
}

/* A pid that is in use may be another process's by now. */
static enum fate process_fate(const char *name)
{
	const char *slash = strrchr(name, '/');
	pid_t pid = slash ? (pid_t)strtol(slash + 1, NULL, 10) : 0;

	return pid > 0 && kill(pid, 0) && errno == ESRCH ? FATE_ENDED : FATE_UNKNOWN;
}

/* {NAME: whether every key of that name has ended}, with names as labels have them. */
static json_t *index_keys(const struct counts *counts)
{
	json_t *keys = json_object();

	for (size_t i = 0; i < counts->nr_scopes; i++) {
		const struct scope_counts *scope = &counts->scopes[i];
		AUTO_FREE char *name = scope->of.name ? escape_utf8(scope->of.name) : NULL;

		if (name && !json_is_false(json_object_get(keys, name)))
			json_object_set_new(keys, name, json_boolean(scope->ended));
	}
	return keys;
}

void series_expire(json_t *series, const struct counts *totals, const struct counts *window,
		   double seconds)
{
	json_t *known = index_keys(totals), *active = index_keys(window), *scope;
	bool host_tells = sees_all(totals->keys);
	const char *labels;
	void *next;

	json_object_foreach_safe(series, next, labels, scope)
	{
		AUTO_FREE char *name = series_key_name(labels);
		double quiet = json_number_value(json_object_get(scope, QUIET)) + seconds;
		enum fate fate = FATE_UNKNOWN;

		json_object_del(scope, QUIET);
		if (!name || !strcmp(name, SCOPE_OTHER_NAME) || json_object_get(active, name))
			continue;
		if (host_tells)
			fate = totals->keys == KEYS_CGROUP ? cgroup_fate(name) : process_fate(name);
		if (!fate && json_is_true(json_object_get(known, name)))
			fate = FATE_ENDED;
		if (fate == FATE_ENDED || (!fate && quiet > MAX_QUIET_SECONDS))
			json_object_del(series, labels);
		else if (!fate)
			json_object_set_new(scope, QUIET, json_real(quiet));
	}
	json_decref(known);
	json_decref(active);
}
