/* SPDX-License-Identifier: GPL-2.0 */
/* The counts that a file lists, before any model gives them a meaning. */
#ifndef SOURCE_PERFSTAT_STAT_TABLE_H
#define SOURCE_PERFSTAT_STAT_TABLE_H

#include <jansson.h>
#include <stdbool.h>

#include "source/perfstat/event_spec.h"
#include "source/perfstat/number.h"
#include "util/error.h"

#define STAT_MAX_NAMES 4096
#define STAT_MAX_PLACES 8192

/* What perf split its counts by. */
enum place_kind {
	PLACE_TOTAL,
	PLACE_CPU,
	PLACE_CORE,
	PLACE_SOCKET,
	PLACE_OTHER, /* a die, a cache, a cluster or a NUMA node */
	PLACE_THREAD,
	PLACE_CGROUP,
};

struct stat_place {
	enum place_kind kind;
	int cpu;
	char *name;
};

/* A number that must stop the report, but only if its event turns out to matter. */
struct bad_number {
	int line; /* 0 if there is none */
	char text[40];
};

struct stat_name {
	struct event_spec spec;
	struct bad_number malformed;
	struct bad_number doubtful[NR_MARKS]; /* such as 1.234, by its mark */
};

struct stat_value {
	double count;	/* as perf scaled it; NaN if it was not counted */
	double running; /* the share of the time for which it was on a counter */
	double run_ns;	/* that time, added over CPUs; NaN in text */
	double time;	/* the end of its interval; NaN without -I */
	int name, place;
	int run; /* of perf stat, in a file that has several */
	int line;
	int block; /* samples of one run and interval share it */
};

struct stat_run {
	char *target; /* from "Performance counter stats for", or NULL */
	int line;
	double elapsed; /* 0 if not known */
	bool has_samples;
};

struct stat_table {
	const char *file;
	struct stat_value *samples;
	struct stat_name *names;
	struct stat_place *places;
	struct stat_run *runs;
	size_t nr_samples, nr_names, nr_places, nr_runs;
	json_t *name_index, *place_index;
	bool groups_with[NR_MARKS]; /* some count can only be read with this between its thousands
				     */
	bool decimals_with[NR_MARKS];
	bool hides_counts; /* it has the level-1 line of a newer perf's default output */
	bool has_metrics;  /* percentages by perf, which are not used */
	bool overflowed;   /* too many names or places */
};

/* One line's fields, as text. Those that it lacks are NULL. */
struct entry {
	const char *time, *label, *count, *unit, *event, *cgroup, *run_ns, *percent;
	bool spoilt; /* the count is whichever field could not be read */
};

void stat_table_init(struct stat_table *table, const char *file);
void stat_table_free(struct stat_table *table);

void stat_table_add(struct stat_table *table, const struct entry *entry, int line);
/* Sets the last sample's share of the time from a percentage. */
void stat_table_set_running(struct stat_table *table, const char *percent);
void stat_table_start_run(struct stat_table *table, const char *target, int line);

/* PLACE_TOTAL if @label is none that perf puts before a count. */
enum place_kind label_kind(const char *label);

#endif
