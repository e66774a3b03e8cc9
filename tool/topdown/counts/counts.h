/* SPDX-License-Identifier: GPL-2.0 */
/* What every source hands to the tree: raw sums, and the machine that they came from. */
#ifndef TOPDOWN_COUNTS_COUNTS_H
#define TOPDOWN_COUNTS_COUNTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "topdown/counts/cgroup_path.h"
#include "topdown/counts/scope.h"
#include "topdown/counts/traffic.h"
#include "util/cpuset.h"
#include "util/notes.h"

struct error;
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

/* A node's value as another tool printed it, in a form that adds up over scopes. */
struct printed_value {
	double weight;	/* of the time or cycles for which it was printed */
	double sum;	/* the value times that weight */
	double covered; /* its coverage times that weight; NaN if that was not printed */
};

/* With omits_low, the values are followed by their bounds in the time that left them out. */
enum printed_part {
	PRINTED_AS_SHOWN,
	PRINTED_LEAST,
	PRINTED_MOST,
	PRINTED_PARTS,
};

/* Starts zeroed. */
struct printed_values {
	double weight; /* of the time or cycles for which any was printed */
	int nr;	       /* 0, or the model's number of values for each part */
	struct printed_value *at;
};

/* All that was counted on one CPU, or for one cgroup, process or command. */
struct scope_counts {
	struct scope of;
	double seconds; /* for how long counters were held, idle time included, gaps not */
	double weight;	/* of all its slices, those whose lanes were dropped included */
	double dropped; /* slices that could not be trusted */
	/* Of a key: the weight that was not read but estimated, and the samples behind that. */
	double estimated, samples;
	bool ended; /* in the module's running totals: the cgroup or process is gone */
	size_t nr_tallies;
	struct tally *tallies;
	struct printed_values printed;
	struct container_names names; /* of a cgroup, on the host that counted it */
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

static inline enum key_kind scope_keys(enum scope_kind kind)
{
	if (kind == SCOPE_CGROUP || kind == SCOPE_POD)
		return KEYS_CGROUP;
	return kind == SCOPE_PROCESS ? KEYS_PROCESS : KEYS_NONE;
}

/* A copy made by assignment borrows: it is neither changed nor freed. */
struct counts {
	struct model *model; /* a reference */
	bool imported; /* from another tool's output: its host may differ, and no more can be asked
			  for */
	bool model_guessed; /* others would give the same values, and the CPU may be one of those */
	const char *printed_by; /* the tool whose values the scopes have, or NULL; static */
	bool omits_low;		/* that tool left out the nodes that are under their thresholds */
	const char *remedy;	/* for an import that lacks some of level 1, or NULL; static */
	bool *planned; /* per model event: the plan has it, whether or not it got a turn; or NULL */
	bool widened;  /* the model has bottlenecks for which nothing was planned */
	enum privilege privilege;
	enum key_kind keys;
	double seconds;	   /* the length of the window, less any time paused */
	double start_time; /* seconds since the epoch; 0 if not known */
	double tsc_hz;	   /* 0 if not known */
	/* Of perf's saved output: the time that it covers, added over CPUs; 0 if not known. */
	double cpu_seconds;
	bool whole_cpus;       /* that time includes the CPUs' idle time */
	struct cpuset polling; /* CPUs that are idle, though their idle loop counts cycles */
	int nr_places;
	struct cpu_place *places; /* by CPU number, for the whole machine */
	size_t nr_scopes;
	struct scope_counts *scopes;
	uint32_t *index; /* a hash table of 1 + places in @scopes; it catches up at a look-up */
	size_t index_size, nr_indexed;
	struct traffic traffic; /* only in a reading's first part; never in running totals */
	struct notes notes;	/* sentences for the reader, on what limits these counts */
	struct notes omissions; /* and on what a file has that is left out of them */
};

#define READING_MAX_PARTS 2

/* The counts of each core type: one part, but on a hybrid CPU. */
struct reading {
	int nr_parts;
	struct counts part[READING_MAX_PARTS];
};

/* Finds or adds the counts of @scope, whose name is copied. Valid until the next call. */
struct scope_counts *counts_scope(struct counts *counts, struct scope scope);

/* NULL if there is none. With @any_name, a process is found by its pid and birth alone. */
struct scope_counts *counts_find(struct counts *counts, const struct scope *scope, bool any_name);

/* Drops the scopes that @keep refuses. */
void counts_filter(struct counts *counts, bool (*keep)(const struct scope_counts *, const void *),
		   const void *context);

/* Whether rows by @per are the named scopes, rather than groups of CPUs. */
bool counts_are_named_by(const struct counts *counts, enum scope_kind per);

/* Adds @part, which is copied, to the scope's tally of the same events, or as a new tally. */
void scope_add_tally(struct scope_counts *scope, const struct tally *part);

/* @part is copied. The owner of @sum frees its array. */
void printed_values_add(struct printed_values *sum, const struct printed_values *part);

/* Whose formulas the values are by. */
const char *counts_formulas(const struct counts *counts);

/* Sets its products to those of a single slice that counted all of it. */
void tally_multiply_sums(struct tally *tally);

/* Adds one slice, in which @events[i] counted @values[i], to the tally of those events. */
void scope_add_slice(struct scope_counts *scope, int nr_events, const int *events,
		     const double *values, double weight);

/* A usage error, unless some core type's model has the bottlenecks view. */
int reading_require_bottlenecks(const struct reading *reading, struct error *err);

/* Frees what @counts owns, and zeroes it. */
void counts_free(struct counts *counts);
void reading_free(struct reading *reading);

#endif
