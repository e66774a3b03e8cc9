/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the cache lines that cores take from each other, who reads and writes them, and whether
 * they share the data or only the line.
 *
 * Names in the result are other people's text: escape them (util/escape.h) before printing.
 */
#ifndef ANALYSIS_LINES_LINES_H
#define ANALYSIS_LINES_LINES_H

#include "source/sample_summary.h"
#include "symbols/code.h"
#include "util/cpuset.h"

#define LINES_DEFAULT_TOP 10
#define LINES_NEVER_WATCH 2
#define LINE_MAX_PATHS 3
#define LINE_PATH_DEPTH 8

struct names;
struct source;
struct target;
struct workload;

enum sharing {
	SHARING_UNKNOWN,
	SHARING_TRUE,
	SHARING_FALSE,
	SHARING_MIXED,
};

struct line_path {
	uint64_t samples;
	int depth;
	const char *callers[LINE_PATH_DEPTH]; /* the nearest first; "[object]" if unresolved */
};

/* The loads or the stores of one source line, in the processes of one name, at one offset. */
struct line_access {
	int offset;
	int size; /* 0 if not known */
	bool store;
	bool modifies;	   /* a load by an instruction that also writes these bytes */
	const char *field; /* "counters.slot[2].hits", or "mount_lock+4"; NULL without a symbol */
	struct code code;
	const char *process;
	int pid; /* the one with the most samples */
	int nr_processes, nr_threads;
	struct cpuset cpus; /* on which each of those threads was last seen to do it */
	uint64_t samples;
	uint64_t remote_samples;
	uint64_t watched_samples; /* of the samples, those that a watchpoint caught */
	double lost;		  /* the share of the target's time, from 0 to 1 */
	bool spins;
	int nr_paths;
	struct line_path paths[LINE_MAX_PATHS];
};

enum line_memory {
	LINE_KERNEL,
	LINE_PRIVATE,
	LINE_SHARED,
};

/* A share of the target's busy time, from 0 to 1. All are NaN if no time was sampled. */
struct lost_time {
	double share, error; /* half the width of its 95% interval */
	double spinning;     /* the part of the share that is not stalls */
};

struct line {
	const char *title; /* never NULL: the symbol, else the kind of lock, else the mapping */
	enum line_memory memory;
	uint64_t address;      /* in the process that was first seen to use it */
	int pid;	       /* that process; 0 for the kernel's memory */
	const char *process;   /* NULL for the kernel's memory */
	const char *mapping;   /* a path, "[kernel]", "[module]", "[heap]", "[anon]" and so on */
	uint64_t file_offset;  /* LINE_SHARED: of the line, in what is mapped */
	const char *symbol;    /* at the most contended byte; NULL if there is none */
	int64_t symbol_offset; /* of the line's first byte; negative if the symbol starts later */
	const char *lock;      /* "spinlock", "mutex"...: the kernel waited for one here; or NULL */
	int lock_offset;
	const char *nameless; /* why kernel memory has no symbol, in a sentence; or NULL */

	enum sharing sharing;
	const char *reason; /* the evidence, or what is missing, in a sentence */
	bool paired;	    /* other threads write the other line of its 128 bytes */

	struct lost_time lost;
	struct cpuset cpus; /* on which it was waited for */
	double latency;	    /* of its slow loads, in cycles; NaN if none was timed */
	bool polled;	    /* the spinning on it is a wait for work, and is not in @lost */
	bool watched;	    /* watchpoints went over all its bytes */

	uint64_t samples; /* the next three together */
	uint64_t local_samples, remote_samples, store_samples;
	uint64_t die_samples;	       /* of the local ones, those from another die */
	uint64_t missed_store_samples; /* of the stores */
	double moves;		       /* estimated times that it went from core to core */
	double share;		       /* of all lines' moves, from 0 to 1 */
	double remote_share; /* of its contended loads, from 0 to 1; NaN if there are none */
	double die_share;    /* likewise; and NaN if the CPU does not tell */
	int nr_processes, nr_threads;

	struct line_access *accesses; /* by offset, loads first, then by samples */
	size_t nr_accesses;
};

struct lines {
	const char *model; /* NULL if the CPU has none */
	struct sample_summary summary;
	uint64_t contended_samples; /* loads that took their line from another core */
	bool blind;		    /* no sample had an address */
	bool few_samples;	    /* so few had one, that a contended line may not show */
	struct lost_time lost; /* to contended lines, listed or not, and in kernel locks' queues */
	struct lost_time scattered; /* to all other lines that came from other cores */
	struct line *at;	    /* the costliest first; none if there is no contention */
	size_t nr;
	size_t nr_unlisted;  /* contended lines beyond the top ones */
	struct names *names; /* owns the strings */
};

struct lines_request {
	uint64_t ns;	       /* or FOREVER; the target's end and Ctrl-C end it sooner */
	size_t memory;	       /* 0 for the default */
	int top;	       /* likewise */
	double worth_watching; /* the share of time from which a line gets watchpoints; over 1, none
				  does */
};

/*
 * Samples the workload's target, and releases its command if that is still held. It leases the
 * counters by itself, so close any other measurement first. Fails with ENODEV or ENOTSUP where the
 * machine cannot sample data addresses.
 */
int lines_sample(struct workload *workload, const struct lines_request *request,
		 struct lines *lines, struct error *err);
/* The same from perf's file at @path, or from those of its samples that are @target's. */
int lines_read(const char *path, const struct target *target, const struct lines_request *request,
	       struct lines *lines, struct error *err);
/* The same, from a source of BASIS_ACCESSES, which it closes. With no @workload, to its end. */
int lines_analyse(struct source *source, struct workload *workload,
		  const struct lines_request *request, struct lines *lines, struct error *err);
void lines_free(struct lines *lines);

/* "true", "false", "mixed" or "unknown". */
const char *sharing_name(enum sharing sharing);

static inline bool line_access_writes(const struct line_access *access)
{
	return access->store || access->modifies;
}

/* The busiest access of the named function that has most samples of reads, or writes; or NULL. */
const struct line_access *line_main_actor(const struct line *line, bool writers);
/* The CPUs of its readers, or of its writers. */
struct cpuset line_actor_cpus(const struct line *line, bool writers);
/* Up to @most: that one, and then the busiest for each other function and field. */
int line_actors(const struct line *line, bool writers, const struct line_access **actors, int most);
/* A lock's own function says little. For an access by one, who took the lock; else NULL. */
const char *line_lock_caller(const struct line_access *access);
/* That, or else its own function. */
const char *line_actor_name(const struct line_access *access);
/* Whether @access is a load that also writes, and no store of its own was sampled. */
bool line_implies_store(const struct line *line, const struct line_access *access);

#endif
