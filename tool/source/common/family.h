/* SPDX-License-Identifier: GPL-2.0 */
/* A process and its descendants, followed through the records, so that orphans stay in it. */
#ifndef SOURCE_COMMON_FAMILY_H
#define SOURCE_COMMON_FAMILY_H

#include "os/process.h"
#include "source/record.h"
#include "util/cpuset.h"

struct family {
	pid_t root;
	pid_t highest;	   /* that was ever a member */
	uint64_t *members; /* a bit for each pid */
	uint64_t births;   /* of threads and processes, by the records */
};

void family_init(struct family *family, pid_t root);
void family_free(struct family *family);

bool family_has(const struct family *family, pid_t pid);
void family_add(struct family *family, pid_t pid);
void family_update(struct family *family, const struct record *record);

/* The threads that it has now, by /proc. */
struct threads family_threads(struct family *family);
/* Those of @cpus on which any of @threads may run. */
struct cpuset family_allowed_among(const struct threads *threads, const struct cpuset *cpus);

/*
 * Whether @threads are so many that whole CPUs are cheaper to follow, and none of them may run on
 * an isolated one. Those are then taken out of @cpus.
 */
bool family_prefers_cpus(const struct threads *threads, struct cpuset *cpus);

#endif
