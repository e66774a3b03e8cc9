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

#define LINE_SIZE 64
#define LINES_DEFAULT_TOP 10
#define LINE_MAX_PATHS 3
#define LINE_PATH_DEPTH 8

struct names;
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
	uint64_t samples;
	uint64_t remote_samples;
	int nr_paths;
	struct line_path paths[LINE_MAX_PATHS];
};

enum line_memory {
	LINE_KERNEL,
	LINE_PRIVATE,
	LINE_SHARED,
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

	enum sharing sharing;
	const char *reason; /* the evidence, or what is missing, in a sentence */

	uint64_t samples; /* the next three together */
	uint64_t local_samples, remote_samples, store_samples;
	double moves;	     /* estimated times that it went from core to core */
	double share;	     /* of all lines' moves, from 0 to 1 */
	double remote_share; /* of its contended loads, from 0 to 1; NaN if there are none */
	int nr_processes, nr_threads;

	struct line_access *accesses; /* by offset, loads first, then by samples */
	size_t nr_accesses;
};

struct lines {
	const char *model;
	struct sample_summary summary;
	uint64_t contended_samples; /* loads that found their line modified by another core */
	struct line *at;	    /* the hottest first; none if there is no contention */
	size_t nr;
	size_t nr_unlisted;  /* contended lines beyond the top ones */
	struct names *names; /* owns the strings */
};

struct lines_request {
	uint64_t ns;   /* or FOREVER; the target's end and Ctrl-C end it sooner */
	size_t memory; /* 0 for the default */
	int top;       /* likewise */
};

/*
 * Samples the workload's target, and releases its command if that is still held. It leases the
 * counters by itself, so close any other measurement first. Fails with ENODEV or ENOTSUP where the
 * machine cannot sample data addresses.
 */
int lines_sample(struct workload *workload, const struct lines_request *request,
		 struct lines *lines, struct error *err);
void lines_free(struct lines *lines);

/* "true", "false", "mixed" or "unknown". */
const char *sharing_name(enum sharing sharing);

static inline bool line_access_writes(const struct line_access *access)
{
	return access->store || access->modifies;
}

/* The busiest access of the named function that has most samples of reads, or writes; or NULL. */
const struct line_access *line_main_actor(const struct line *line, bool writers);
/* Up to @most: that one, and then the busiest for each other function and field. */
int line_actors(const struct line *line, bool writers, const struct line_access **actors, int most);
/* A lock's own function says little. For an access by one, its caller; else NULL. */
const char *line_lock_caller(const struct line_access *access);
/* Whether @access is a load that also writes, and no store of its own was sampled. */
bool line_implies_store(const struct line *line, const struct line_access *access);

#endif
