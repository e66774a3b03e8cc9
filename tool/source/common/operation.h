/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one sampled operation did, in terms that fit every vendor. IBS and SPE sample all operations
 * with one event, and perf's files have any events, so there a sample is classed by this.
 */
#ifndef SOURCE_COMMON_OPERATION_H
#define SOURCE_COMMON_OPERATION_H

#include "source/source.h"

enum op_level {
	LEVEL_UNKNOWN,
	LEVEL_OWN,    /* the core's own caches and buffers */
	LEVEL_MISSED, /* L3, or somewhere beyond the core */
	LEVEL_PEER,   /* another core's cache */
	LEVEL_MEMORY,
};

enum op_distance {
	DISTANCE_LOCAL,
	DISTANCE_DIE,
	DISTANCE_SOCKET,
};

struct operation {
	bool load, store; /* an update is both */
	bool mispredicted;
	enum op_level level;
	enum op_distance distance; /* of a peer */
	bool modified;		   /* the peer had written the line */
	int width;
};

/* Which operations are wanted. */
enum op_choice {
	OPS_ALL,
	OPS_ACCESSES, /* for BASIS_ACCESSES */
	OPS_MISPREDICTED,
	OPS_SLOW, /* those that have a latency, weighed by it */
	OPS_FROM_MEMORY,
	OPS_FROM_PEERS, /* and stores that missed */
};

/*
 * The operations that locate @node, or the nearest node above it, on a @sampler that may or may not
 * @tell_mispredicts. OPS_ALL if there are none, or if events locate a nearer node. Otherwise it
 * says in @notes what they are.
 */
enum op_choice operations_of_node(const struct model *model, const struct model_node *node,
				  enum op_sampler sampler, bool tell_mispredicts,
				  struct notes *notes);

/* Whether @sample, which is of @operation, is wanted. If so, it gets its class and its weight. */
bool operation_admit(const struct operation *operation, enum op_choice choice,
		     const struct sample_summary *summary, struct sample *sample);

/* data_source.c */

#define IBS_COUNTS_OPS (1ULL << 19) /* in its config; otherwise it counts cycles */
#define IBS_FILTERS (1ULL << 0)	    /* in its config2: the kernel applies exclude_kernel itself */
#define IBS_PERIOD_STEP 16ULL	    /* the kernel rounds a period down to a multiple of this */

/*
 * From perf's data source, and from IBS's own registers if @sample has those. Before Linux 6.1 it
 * has nothing else, and gets its address and latency here.
 */
struct operation operation_of(struct sample *sample, enum op_sampler sampler, bool several_sockets);
/* Whether IBS tells the core complex's own L3 from the others of its node. */
bool operation_tells_dies(const struct model_cpu_id *cpu);
/* Says what IBS cannot tell on this machine, which has @nr_nodes of NUMA. */
void operation_note_ibs_limits(int nr_sockets, int nr_nodes, struct notes *notes);

#endif
