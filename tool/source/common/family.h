/* SPDX-License-Identifier: GPL-2.0 */
/* A process and its descendants, followed through the records, so that orphans stay in it. */
#ifndef SOURCE_COMMON_FAMILY_H
#define SOURCE_COMMON_FAMILY_H

#include "os/process.h"
#include "source/record.h"

struct family {
	pid_t root;
	pid_t highest;	   /* that was ever a member */
	uint64_t *members; /* a bit for each pid */
};

void family_init(struct family *family, pid_t root);
void family_free(struct family *family);

bool family_has(const struct family *family, pid_t pid);
void family_update(struct family *family, const struct record *record);

/* The threads that it has now, by /proc. */
struct threads family_threads(struct family *family);

#endif
