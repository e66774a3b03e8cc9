/* SPDX-License-Identifier: GPL-2.0 */
/* What a perf.data knows of the programs and the kernel that ran. */
#ifndef SOURCE_PERFDATA_PROGRAMS_H
#define SOURCE_PERFDATA_PROGRAMS_H

#include "source/recorded_host.h"
#include "util/bytes.h"
#include "util/hashmap.h"

struct programs {
	struct recorded_host host;
	struct hashmap ids; /* by the hash of the path */
};

void programs_init(struct programs *programs);
void programs_free(struct programs *programs);

/* From perf's build-id records, one after another. False if they are malformed. */
bool programs_add_build_ids(struct programs *programs, struct cursor records);

/* Gives a process's @map its build id, and an inode if it is of a file. */
void programs_complete(const struct programs *programs, struct map *map);
void programs_add_kernel_map(struct programs *programs, const struct map *map);

#endif
