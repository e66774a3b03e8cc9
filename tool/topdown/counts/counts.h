/* SPDX-License-Identifier: GPL-2.0 */
/* What every collector hands to the tree: raw sums, and the machine that they came from. */
#ifndef TOPDOWN_COUNTS_COUNTS_H
#define TOPDOWN_COUNTS_COUNTS_H

#include <stdbool.h>
#include <stddef.h>

struct model;

#define TALLY_MAX_EVENTS 16
/* Where the product of columns @i <= @j is kept. Column 0 is the weight, column k + 1 event k. */
#define TALLY_PRODUCT(i, j) ((j) * ((j) + 1) / 2 + (i))
#define TALLY_PRODUCTS(nr_events) TALLY_PRODUCT(0, (nr_events) + 1)

/*
 * Events that were counted together, summed over the slices in which they were. A slice's weight
 * is its cycles (in perf's saved output, which has none, its time). An event's total is estimated
 * as sum / weight * the scope's weight, pooled over the tallies that have the event.
 */
struct tally {
	int nr_events;
	int event[TALLY_MAX_EVENTS]; /* indices into the model's events; -1: one that it lacks */
	double sum[TALLY_MAX_EVENTS];
	double weight;
	double slices;
	double *products; /* TALLY_PRODUCTS(nr_events) sums over slices; NULL if not known */
};

/* All that was counted on one CPU, or for one cgroup, process or command. */
struct scope_counts {
	int cpu;	/* -1 if the counts are not of one CPU */
	char *name;	/* then the row's scope; NULL for a total that was never split */
	double seconds; /* for how long counters were held, idle time included, gaps not */
	double weight;	/* of all its slices, those whose lanes were dropped included */
	double dropped; /* slices that could not be trusted */
	size_t nr_tallies;
	struct tally *tallies;
};

struct cpu_place {
	int socket; /* -1 if not known: the CPU is offline */
	int core;   /* from 0, unique in the machine; -1 if not known */
};

enum privilege {
	PRIVILEGE_ALL,
	PRIVILEGE_USER,
	PRIVILEGE_KERNEL
};

/* What the scopes that have a name stand for. They repeat the counts of those that have a CPU. */
enum key_kind {
	KEYS_NONE,
	KEYS_CGROUP,
	KEYS_PROCESS
};

struct counts {
	struct model *model; /* not owned */
	bool model_guessed; /* others would give the same values, and the CPU may be one of those */
	bool *planned; /* per model event: the plan has it, whether or not it got a turn; or NULL */
	enum privilege privilege;
	enum key_kind keys;
	double seconds;	   /* the length of the window, less any time paused */
	double start_time; /* seconds since the epoch; 0 if not known */
	double tsc_hz;	   /* 0 if not known */
	int nr_places;
	struct cpu_place *places; /* by CPU number, for the whole machine */
	size_t nr_scopes;
	struct scope_counts *scopes;
	size_t nr_notes;
	char **notes; /* sentences for the reader, on what limits these counts */
};

#define READING_MAX_PARTS 2

/* The counts of each core type: one part, but on a hybrid CPU. Models last until the close. */
struct reading {
	int nr_parts;
	struct counts part[READING_MAX_PARTS];
};

/* Finds or adds the scope of @cpu, or with @cpu -1 that of @name. Valid until the next call. */
struct scope_counts *counts_scope(struct counts *counts, int cpu, const char *name);

/* Adds @part, which is copied, to the scope's tally of the same events, or as a new tally. */
void scope_add_tally(struct scope_counts *scope, const struct tally *part);

/* Adds one slice, in which @events[i] counted @values[i], to the tally of those events. */
void scope_add_slice(struct scope_counts *scope, int nr_events, const int *events,
		     const double *values, double weight);

/* Adds @sign, 1 or -1, times the scopes of @other. A tally that is left with no slice goes. */
void counts_add_scopes(struct counts *counts, const struct counts *other, int sign);

/* Adds a note, unless the same one is there. */
void counts_note(struct counts *counts, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Frees what @counts owns, and zeroes it. */
void counts_free(struct counts *counts);
void reading_free(struct reading *reading);

#endif
