/* SPDX-License-Identifier: GPL-2.0 */
/* Finds what --cgroup WHICH stands for, among this host's cgroups or those of some counts. */
#ifndef TOPDOWN_COUNTS_CGROUP_SEARCH_H
#define TOPDOWN_COUNTS_CGROUP_SEARCH_H

#include "topdown/counts/counts.h"
#include "util/error.h"

/* A match hides all those of a lower rank. */
enum cgroup_rank {
	CGROUP_NO_MATCH,
	CGROUP_BY_ID_START,
	CGROUP_BY_NAME, /* of a unit, a pod or a container; or a whole id */
	CGROUP_BY_PATH,
};

struct cgroup_match {
	enum cgroup_rank rank;
	size_t end; /* the length of the path of the cgroup that was named */
	bool named; /* by its runtime's name, which outlasts a restart */
};

/* Whether @path, or a cgroup above it, is @which. */
struct cgroup_match cgroup_match(const char *which, const char *path,
				 const struct container_names *names);

/* The path from the root cgroup, if @which can be nothing but a path; otherwise NULL. */
const char *cgroup_which_path(const char *which);

struct cgroup_found {
	char *path, *name;
	bool named;
};

/* Starts zeroed, but for @which. */
struct cgroup_search {
	const char *which;
	enum cgroup_rank rank;
	struct cgroup_found *at;
	size_t nr;
};

void cgroup_search_add(struct cgroup_search *search, const char *path,
		       const struct container_names *names);
/* Fails if several were found. With @restarts, those that have the same name are one. */
int cgroup_search_check(const struct cgroup_search *search, bool restarts, struct error *err);
void cgroup_search_free(struct cgroup_search *search);

/*
 * Keeps only the cgroups that are @which or below it; all of them, with "other", for the root.
 * Returns its short name, which the caller frees. If it fails, @reading is as it was.
 */
char *reading_select_cgroup(struct reading *reading, const char *which, struct error *err);

#endif
