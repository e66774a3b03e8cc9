// SPDX-License-Identifier: GPL-2.0
/*
 * Picks the operations that a request wants, and gives each the kind of sample that it amounts to.
 */
#include "source/common/operation.h"

static enum op_choice own_choice(const struct model_node *node, enum op_sampler sampler,
				 bool tell_mispredicts)
{
	if (node->contention)
		return OPS_FROM_PEERS;
	if (node->traits & TRAIT_MISPREDICTS && tell_mispredicts)
		return OPS_MISPREDICTED;
	if (node->traits & TRAIT_MEMORY_LOADS)
		return OPS_FROM_MEMORY;
	if (node->traits & TRAIT_SLOW_LOADS ||
	    (node->traits & TRAIT_SLOW_OPS && sampler == SAMPLER_SPE))
		return OPS_SLOW;
	return OPS_ALL;
}

enum op_choice operations_of_node(const struct model *model, const struct model_node *node,
				  enum op_sampler sampler, bool tell_mispredicts,
				  struct notes *notes)
{
	static const char *const texts[] = {
		[OPS_MISPREDICTED] = "mispredicted branches",
		[OPS_SLOW] = "operations that had to wait, each weighed by its latency",
		[OPS_FROM_MEMORY] = "loads from main memory",
		[OPS_FROM_PEERS] = "loads from other cores' caches, and stores that missed",
	};
	const struct model_node *above = node;
	enum op_choice choice;

	while (!(choice = own_choice(above, sampler, tell_mispredicts)) && !above->nr_locate &&
	       above->parent != MODEL_NONE)
		above = &model->nodes[above->parent];
	if (choice && above == node)
		notes_add(notes, "These samples are the %s.", texts[choice]);
	else if (choice)
		notes_add(notes, "Nothing locates %s, so these samples are those of %s: the %s.",
			  node->name, above->name, texts[choice]);
	return choice;
}

static bool has_missed(const struct operation *operation)
{
	return operation->level > LEVEL_OWN;
}

/* An update that hit is only a write. Intel has an event for stores, which counts it already. */
static enum mem_kind kind_of(const struct operation *operation, enum op_sampler sampler)
{
	if (!operation->load)
		return MEM_STORE;
	if (operation->level == LEVEL_PEER)
		return operation->distance == DISTANCE_SOCKET ? MEM_REMOTE_HITM : MEM_LOCAL_HITM;
	if (has_missed(operation))
		return MEM_MISS;
	return operation->store && sampler != SAMPLER_EVENTS ? MEM_STORE : MEM_LOAD;
}

static bool admit_access(const struct operation *operation, const struct sample_summary *summary,
			 struct sample *sample)
{
	sample->mem = MEM_CYCLES;
	if (!operation->load && !operation->store)
		return summary->by_time;
	sample->mem = kind_of(operation, summary->sampler);
	sample->missed = has_missed(operation);
	sample->other_die = operation->level == LEVEL_PEER && operation->distance == DISTANCE_DIE;
	sample->maybe_clean = operation->level == LEVEL_PEER && !operation->modified;
	sample->modifies = operation->load && operation->store;
	sample->width = operation->width;
	if (!operation->load || !sample->missed)
		sample->latency = 0;
	return true;
}

bool operation_admit(const struct operation *operation, enum op_choice choice,
		     const struct sample_summary *summary, struct sample *sample)
{
	switch (choice) {
	case OPS_ACCESSES:
		return admit_access(operation, summary, sample);
	case OPS_MISPREDICTED:
		return operation->mispredicted;
	case OPS_SLOW:
		sample->period *= summary->by_time ? 1 : sample->latency;
		return sample->latency;
	case OPS_FROM_MEMORY:
		return operation->load && operation->level == LEVEL_MEMORY;
	case OPS_FROM_PEERS:
		return operation->load ? operation->level == LEVEL_PEER :
					 operation->store && has_missed(operation);
	default:
		return true;
	}
}
