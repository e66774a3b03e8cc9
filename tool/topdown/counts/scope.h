/* SPDX-License-Identifier: GPL-2.0 */
/* What counts, or a row of a report, are of. */
#ifndef TOPDOWN_COUNTS_SCOPE_H
#define TOPDOWN_COUNTS_SCOPE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum scope_kind {
	SCOPE_ALL, /* a total that was never split */
	SCOPE_CPU,
	SCOPE_CORE,
	SCOPE_SOCKET,
	SCOPE_CGROUP,
	SCOPE_PROCESS,
	SCOPE_POD,   /* only of a row: the cgroups of one pod */
	SCOPE_OTHER, /* the keys that a table has no room for; or a part that only perf knows */
};

#define SCOPE_OTHER_NAME "other"

/* As --per has them, by enum scope_kind from SCOPE_CPU on; then NULL. */
extern const char *const scope_kind_names[];

struct scope {
	enum scope_kind kind;
	int id; /* the number of a CPU, core or socket, or a pid; 0 if it has only a name */
	/*
	 * Other people's text: a cgroup's path, "nginx/812". Counts of a CPU or of all have none.
	 */
	char *name;
	/*
	 * Tells apart those that had the same pid or path: a process's start, in nanoseconds since
	 * the boot, or in the module's running totals a cgroup's id. 0 if it is not known.
	 */
	uint64_t born;
};

#define CPU_SCOPE(cpu) ((struct scope){ SCOPE_CPU, .id = (cpu) })
#define TOTAL_SCOPE ((struct scope){ .kind = SCOPE_ALL })
#define OTHER_SCOPE ((struct scope){ SCOPE_OTHER, .name = SCOPE_OTHER_NAME })

/* -1 unless it is a CPU. */
static inline int scope_cpu(const struct scope *scope)
{
	return scope->kind == SCOPE_CPU ? scope->id : -1;
}

/* What -p and --cgroup select. All zeroes is everything. */
struct key_filter {
	pid_t pid;
	const char *cgroup; /* as cgroup_match() takes it, and its descendants */
};

static inline bool key_filter_is_set(const struct key_filter *filter)
{
	return filter->pid || filter->cgroup;
}

/*
 * By its path alone, for a cgroup. "other" is below the root, and not known to be below any other.
 */
bool key_filter_selects(const struct key_filter *filter, const struct scope *scope);

#endif
