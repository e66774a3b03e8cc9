/* SPDX-License-Identifier: GPL-2.0 */
/* Sums up the waits in bounded tables, whose entries never move. Names come afterwards. */
#ifndef ANALYSIS_WAITS_LEDGER_H
#define ANALYSIS_WAITS_LEDGER_H

#include "source/source.h"
#include "symbols/spaces.h"
#include "util/hashmap.h"

/* A call stack, by its innermost frame. */
struct trace {
	const struct trace *caller;
	uint64_t spot;
};

/* The heaviest of several stacks. */
struct top_trace {
	const struct trace *trace;
	double weight;
};

/* What is waited for: one lock or disk, or else all of a kind in the processes of one name. */
struct cause {
	struct cause_key {
		struct memory_id object;
		const char *process;
		uint32_t kind, traits;
	} key;
	uint64_t address;
	struct data_spot spot;
	const char *name; /* the source's, or NULL */
	double ns;
	bool acts_as_lock; /* it has changed hands, or named an owner */
	struct top_trace top;
};

/* Threads that have one name, in processes that have one name. */
struct crew {
	struct crew_key {
		const char *process, *thread;
	} key;
	double ran_ns, all_ns;
};

/* A crew's waits for one cause. */
struct group {
	struct group_key {
		struct cause *cause;
		struct crew *crew;
	} key;
	pid_t pid, tid;
	double ns, worst_ns;
	uint64_t ended;
	int nr_threads;
	double weight;	 /* of its sites */
	double chain_ns; /* for which it held others up */
	struct top_trace top;
};

/* The part of a group's time that one stack stands for. Only the weights' ratios count. */
struct site {
	struct site_key {
		struct group *group;
		const struct trace *trace;
	} key;
	double weight, worst_ns;
};

struct finding;

/* A node of the tree of chains. It comes after its parent in the table. */
struct link {
	struct link_key {
		struct link *parent;
		/* What its crew waits for meanwhile; NULL if it runs. At a root, the wait in
		 * question. */
		struct cause *cause;
		struct crew *crew; /* NULL at a root */
		const struct trace
			*trace; /* at a root, if only the stack tells the cause's waits apart */
	} key;
	pid_t pid, tid;
	double weight;	   /* nanoseconds of waiting behind it */
	double ns;	   /* the same, however many wait at once */
	uint64_t snapshot; /* that last added to that */
	double traced;	   /* of the weight, that with a stack */
	struct top_trace top;
	bool deadlock, owner_gone; /* in the final snapshot, the chain ended so here */

	/* Once the chains are ranked: */
	struct link *next;	       /* the child to follow */
	bool fatal;		       /* that way leads to one of those two ends */
	const struct finding *finding; /* of a root */
};

/* Where a holder was. */
struct hold {
	struct hold_key {
		struct link *link;
		const struct trace *trace;
	} key;
	double weight;
};

struct ledger {
	struct source *source;
	struct names *names;
	struct symbols *symbols;
	struct spaces *spaces;
	struct hashmap traces, causes, crews, groups, members, sites, links, holds;
	double ran_ns;
	double dropped_ns; /* of waiting, for lack of room */
	bool full;	   /* a stack or a chain found none */
};

#define ledger_for_each(entry, table) \
	for ((entry) = hashmap_at(table, 0); (entry) != hashmap_at(table, (table)->nr); (entry)++)

void ledger_init(struct ledger *ledger, struct source *source);
/* The names stay. */
void ledger_free(struct ledger *ledger);

/* Each of these returns NULL if there is no more room. */
const struct trace *ledger_trace(struct ledger *ledger, const struct record *record);
struct cause *ledger_cause(struct ledger *ledger, const struct wait_thread *thread,
			   const struct wait_on *on);
struct crew *ledger_crew(struct ledger *ledger, const struct wait_thread *thread);
struct link *ledger_link(struct ledger *ledger, struct link_key key, double weight);

void ledger_add_total(struct ledger *ledger, const struct wait_total *total);
/* A wait of @ns with this stack, which stands for @odds such waits. */
void ledger_add_site(struct ledger *ledger, const struct wait_thread *thread,
		     const struct wait_on *on, const struct trace *trace, double ns, double odds);
void ledger_add_hold(struct ledger *ledger, struct link *link, const struct trace *trace,
		     double weight);

#endif
