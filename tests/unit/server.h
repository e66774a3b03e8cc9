/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A simulated server of any size. One account of what its CPUs do gives both the counts and the
 * samples, which then go through the code that "why" and "lines" judge with.
 */
#ifndef TESTS_SERVER_H
#define TESTS_SERVER_H

#include "analysis/why/why.h"

#define SERVER_MAX_ACTS 12

enum act_kind {
	ACT_NONE,
	/* Loads that miss L2. Half of the first two kinds cross sockets. */
	ACT_MODIFIED,
	ACT_CLEAN,
	ACT_SNOOP_MISS,
	ACT_DRAM,
	ACT_STEAL,  /* a store that takes the line from another core */
	ACT_STORE,  /* one that hits */
	ACT_ATOMIC, /* on a line that the core has */
	ACT_SPIN,
	ACT_FETCH,
	ACT_MISPREDICT,
	ACT_WORK,
};

/* Each is a function of this program, named "sim_" and the rest in lower case. */
enum act_code {
	CODE_WORK,
	CODE_READ,
	CODE_WRITE,
	CODE_WRITE_AGAIN, /* further on in sim_write */
	CODE_UPDATE,
	CODE_SPIN,
};

struct act {
	enum act_kind kind;
	enum act_code code;
	double time;	   /* its share of the CPU's cycles */
	double per_second; /* on each CPU */
	const void *data;  /* NULL: anywhere in a gigabyte */
	size_t stride;	   /* from one CPU's data to the next one's */
	int first, last;   /* the CPUs that do it; a last of -1 is the machine's */
};

struct server_load {
	struct act acts[SERVER_MAX_ACTS];
	int first_idle; /* if not 0, the kernel calls the CPUs from this one on idle */
	int away; /* if not 0, this CPU's thread does not run while the first line is watched */
};

struct server {
	const char *model;
	int nr_cpus;
	struct server_load load;
	unsigned short seed[3];
};

/* What "why" makes of it in its default time. Free it with why_free(). */
struct why *server_why(struct server *server);

/* server_samples.c */

void server_lines(struct server *server, const struct lines_request *request, struct lines *lines);

static inline bool act_runs_on(const struct act *act, int cpu)
{
	return act->kind && cpu >= act->first && (act->last < 0 || cpu <= act->last);
}

/* server_cases.c */

struct server_case {
	const char *name;
	struct server_load (*load)(int nr_cpus);
	/*
	 * What the headline must name. With neither a line nor a node, it must not be contention.
	 */
	const char *line, *function;
	enum sharing sharing;
	const char *node; /* the bottleneck is this one, or below it */
};

/* The last has no name. */
extern const struct server_case server_cases[];

/* Whether the answer is the case's truth. */
bool server_case_met(const struct server_case *expected, const struct why *why);

/* One writer and one reader share a line, among CPUs that each make 500 million other stores. */
struct server_load server_rare_writer(int nr_cpus);

#endif
