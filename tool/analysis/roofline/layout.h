/* SPDX-License-Identifier: GPL-2.0 */
/* Where the measuring threads run, and how much each reads to stay in one level of memory. */
#ifndef ANALYSIS_ROOFLINE_LAYOUT_H
#define ANALYSIS_ROOFLINE_LAYOUT_H

#include "topdown/counts/counts.h"
#include "util/cpuset.h"

enum level {
	LEVEL_L1,
	LEVEL_L2,
	LEVEL_L3,
	LEVEL_MEMORY,
	NR_LEVELS,
};

#define LAYOUT_PIECE ((size_t)4 << 20) /* a larger working set is a multiple of this */

extern const char *const level_names[NR_LEVELS];

/* The @nr of @allowed that get furthest: sockets take turns, and whole cores come first. */
struct cpuset layout_cpus(const struct cpu_place *places, const struct cpuset *allowed, int nr);

/* The sockets of which @cpus have enough cores to fill the memory bus. */
struct cpuset layout_filled_sockets(const struct cpu_place *places, int nr_places,
				    const struct cpuset *cpus);

/* Each of @cpus' part of each cache, in bytes; 0 for one that sysfs does not describe. */
void layout_cache_shares(const char *sysfs, const struct cpuset *cpus, size_t shares[LEVEL_MEMORY]);

/* Bytes for each of @nr threads; 0 for a cache that is not there. */
void layout_working_sets(const size_t shares[LEVEL_MEMORY], int nr, size_t sets[NR_LEVELS]);

#endif
