/* SPDX-License-Identifier: GPL-2.0 */
/* What a cgroup's path says of its pod, container and unit, and the short name that people use. */
#ifndef TOPDOWN_COUNTS_CGROUP_PATH_H
#define TOPDOWN_COUNTS_CGROUP_PATH_H

#include <stdbool.h>
#include <stddef.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"
#define CGROUP_ID_MAX 64
#define CGROUP_SHORT_ID 12
#define CONTAINER_NAME_MAX 253

/*
 * What a runtime calls a cgroup's container. Each is other people's text, or NULL if not known.
 * A pod has both of the first two.
 */
struct container_names {
	char *pod_namespace, *pod, *container;
};

static inline bool container_names_any(const struct container_names *names)
{
	return names->pod || names->container;
}

/* Copies those of @from that are known over those of @names, which owns its strings. */
void container_names_update(struct container_names *names, const struct container_names *from);
void container_names_free(struct container_names *names);

/* The innermost of each. An end is the length of the path up to there, and 0 if there is none. */
struct cgroup_path {
	char pod_uid[CGROUP_ID_MAX + 1]; /* with dashes, as kubectl has it */
	char container_id[CGROUP_ID_MAX + 1];
	size_t pod_end, container_end;
	size_t unit_start, unit_end; /* a service or a scope */
	bool monitor;		     /* it holds the container's conmon, and not the container */
};

struct cgroup_path cgroup_path_parse(const char *path);

/*
 * "shop/web-5d8f/nginx", Docker's name, or the unit; the start of an id stands in for a name that
 * is not known. Failing all those, it is the path. The caller frees it.
 */
char *cgroup_short_name(const char *path, const struct container_names *names);
/* The same for the pod that it is in, or NULL. */
char *cgroup_pod_name(const struct cgroup_path *parsed, const struct container_names *names);

/*
 * If @path is @top or below it, what is left of @path; otherwise NULL. Slashes may be doubled or
 * left off.
 */
const char *cgroup_below(const char *path, const char *top);

#endif
