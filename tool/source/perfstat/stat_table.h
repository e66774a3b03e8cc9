/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a file lists, before any model gives it a meaning: counts, and figures. A figure is a value
 * that the tool which made the file worked out and printed.
 */
#ifndef SOURCE_PERFSTAT_STAT_TABLE_H
#define SOURCE_PERFSTAT_STAT_TABLE_H

#include <jansson.h>
#include <stdbool.h>

#include "source/perfstat/event_spec.h"
#include "source/perfstat/number.h"
#include "util/error.h"

#define STAT_MAX_NAMES 4096
#define STAT_MAX_PLACES 8192
#define STAT_TAG_SIZE 96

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
	int without_cgroup; /* if its cgroup is in parentheses, the place of its label; else -1 */
};

/* A number that must stop the report, but only if its event turns out to matter. */
struct bad_number {
	int line; /* 0 if there is none */
	char text[40];
};

/* Lines that share a fault, with the first as their example. */
struct line_tally {
	int nr;
	int line;
	char text[72];
};

struct stat_name {
	char text[96];		/* its start, as in the file */
	struct event_spec spec; /* of a figure, only the name and the core type */
	int line;		/* of its first sample */
	bool known;		/* some model has the event, or the figure is a node */
	bool listed;		/* it has a count beside those of known events */
	bool unsupported;	/* the host did not have it */
	int nr_values;		/* samples that have a number */
	double sum;		/* of those */
	struct bad_number malformed;
	struct bad_number doubtful[NR_MARKS]; /* such as 1.234, by its mark */
	bool is_figure;
	bool is_bottleneck; /* a figure of that view, which is in percent with or without the sign
			     */
	bool in_percent;    /* it has the sign */
	int level;	    /* of its node */
	double scale;	    /* turns it into the node's unit */
};

struct stat_value {
	double count;	/* as perf scaled it, or the figure; NaN if it was not counted */
	double running; /* the share of the time that it was on a counter; a figure may have NaN */
	double run_ns;	/* that time, added over CPUs; NaN in text */
	double time;	/* the end of its interval; NaN without -I */
	double seconds; /* the length of that, or of its run; 0 if not known */
	int name, place;
	int run; /* of perf stat, in a file that has several */
	int line;
	int block; /* samples of one run and interval share it */
	bool idle; /* as toplev marks a CPU */
};

struct stat_run {
	char *target; /* from "Performance counter stats for", or NULL */
	int line;
	double elapsed; /* 0 if not known */
	bool has_samples;
};

enum stat_tool {
	TOOL_PERF,
	TOOL_TOPLEV,
	TOOL_PERFSPECT,
};

struct stat_table {
	const char *file;
	struct stat_value *samples;
	struct stat_value *figures; /* window_find() moves them here from among the samples */
	struct stat_name *names;
	struct stat_place *places;
	struct stat_run *runs;
	size_t nr_samples, nr_figures, nr_names, nr_places, nr_runs;
	json_t *name_index, *place_index;
	/* Some count can only be read with this between its thousands. */
	bool groups_with[NR_MARKS];
	bool decimals_with[NR_MARKS];
	enum stat_tool tool; /* that printed the figures */
	bool bare_figures;   /* some came without the counts behind them */
	bool shows_low;	     /* toplev printed nodes that are under their thresholds too */
	bool untyped_cores;  /* there are figures of two core types, but not which is which */
	bool has_fractions;  /* figures that have no percent sign are from 0 to 1 */
	bool bottlenecks;    /* that view is wanted, so its events and figures mean something */
	bool overflowed;     /* too many names or places */
	double last_elapsed; /* in the last footer, even of a run that has no samples */
	int heading_line;    /* of the last table; 0 if there is none */
	struct line_tally unread;    /* lines that were not understood */
	struct line_tally uneven;    /* of those, a table's rows that do not fit its heading */
	struct line_tally complaint; /* perf's own errors */
	const char *complaint_remedy;
	char origins[2][STAT_TAG_SIZE]; /* two hosts or the like that a log's runs are of, or "" */
};

/* One line's fields, as text. Those that it lacks are NULL. */
struct entry {
	const char *time, *label, *count, *unit, *event, *cgroup, *run_ns, *percent;
	bool spoilt;  /* the count is whichever field could not be read */
	bool is_core; /* the label is toplev's name for one, or for a thread of one */
};

struct figure {
	const char *name, *value; /* as printed; either may have the percent sign */
	bool in_percent;	  /* it came apart from both */
	enum core_type core;
	double running;
	bool idle;
};

void stat_table_init(struct stat_table *table, const char *file);
void stat_table_free(struct stat_table *table);

void stat_table_add(struct stat_table *table, const struct entry *entry, int line);
/* @where has its time and place. Returns false, and adds nothing, if its value is no number. */
bool stat_table_add_figure(struct stat_table *table, const struct entry *where,
			   const struct figure *figure, int line);
/* Sets the share of the time of the samples from @first on, from a percentage or NULL. */
void stat_table_set_running(struct stat_table *table, size_t first, const char *percent);
void stat_table_start_run(struct stat_table *table, const char *target, int line);
/* The same where the run has samples already. Otherwise it goes on, with its header. */
void stat_table_next_run(struct stat_table *table, int line);
bool stat_table_has_label(const struct stat_table *table, const char *label);

/* PLACE_TOTAL if @label is none that perf puts before a count. */
enum place_kind label_kind(const char *label);
/* Whether @label, which may be NULL, is a thread's that has no name, or else a negative number. */
bool label_is_nameless(const char *label);
/* Whether perf prints the number of its CPUs after @label. */
bool label_has_cpus(const char *label);

void line_tally_add(struct line_tally *tally, const char *text, int line);

#endif
