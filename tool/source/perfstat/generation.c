// SPDX-License-Identifier: GPL-2.0
/*
 * A model knows only the events that its formulas read, so an older one can use more of a file than
 * the CPU that made it. These are the events that show the generation, from Intel's tables.
 */
#include "source/perfstat/generation.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

#include "util/alloc.h"

enum {
	SKYLAKE = 1 << 0,
	SUNNY = 1 << 1,
	GOLDEN = 1 << 2,
	REDWOOD = 1 << 3,
	LION = 1 << 4,
	NR_GENERATIONS = 5,
};

struct word_set {
	unsigned int generations;
	const char *words;
};

static const struct word_set models[] = {
	{ SKYLAKE, "SKL SKX CLX" }, { SUNNY, "ICL ICX TGL RKL" }, { GOLDEN, "ADL SPR EMR" },
	{ REDWOOD, "MTL GNR" },	    { LION, "LNL ARL" },
};

/* Whole events, and families by what comes before the dot. */
static const struct word_set events[] = {
	{ SKYLAKE, "BR_MISP_EXEC CPU_CLK_THREAD_UNHALTED FP_ASSIST LOAD_HIT_PRE "
		   "OFFCORE_REQUESTS_BUFFER OTHER_ASSISTS PARTIAL_RAT_STALLS ROB_MISC_EVENTS "
		   "UOPS_DISPATCHED_PORT CPU_CLK_UNHALTED.THREAD_ANY INT_MISC.RECOVERY_CYCLES_ANY "
		   "UOPS_RETIRED.RETIRE_SLOTS" },
	{ SKYLAKE | SUNNY, "ICACHE_16B ICACHE_64B ILD_STALL LD_BLOCKS_PARTIAL RS_EVENTS TLB_FLUSH "
			   "CYCLE_ACTIVITY.STALLS_MEM_ANY" },
	{ SKYLAKE | SUNNY | GOLDEN | REDWOOD,
	  "IDQ_UOPS_NOT_DELIVERED L1D_PEND_MISS RESOURCE_STALLS" },
	{ SUNNY | GOLDEN | REDWOOD | LION,
	  "ASSISTS ICACHE_DATA TOPDOWN UOPS_DECODED UOPS_DISPATCHED INT_MISC.UOP_DROPPING "
	  "UOPS_RETIRED.SLOTS slots topdown-retiring topdown-bad-spec topdown-fe-bound "
	  "topdown-be-bound" },
	{ GOLDEN | REDWOOD, "EXE MEMORY_ACTIVITY MEM_LOAD_COMPLETED" },
	{ GOLDEN | REDWOOD | LION,
	  "FP_ARITH_DISPATCHED IDQ_BUBBLES INT_VEC_RETIRED MEM_STORE_RETIRED MISC2_RETIRED RS XQ "
	  "ARITH.DIV_ACTIVE EXE_ACTIVITY.BOUND_ON_LOADS TOPDOWN.MEMORY_BOUND_SLOTS "
	  "UOPS_RETIRED.HEAVY topdown-heavy-ops topdown-br-mispredict topdown-fetch-lat "
	  "topdown-mem-bound" },
	{ LION,
	  "BE_STALLS DEPENDENT_LOADS FP_ARITH_OPS_RETIRED L1D_MISS L1D_PENDING MEMORY_STALLS" },
};

/* The generations of the set that has the first @length bytes of @word, or 0. */
static unsigned int look_up(const struct word_set *sets, size_t nr, const char *word, size_t length)
{
	for (const struct word_set *set = sets; set < sets + nr; set++)
		for (const char *at = set->words; *at; at += strspn(at, " ")) {
			size_t own = strcspn(at, " ");

			if (own == length && !strncasecmp(at, word, length))
				return set->generations;
			at += own;
		}
	return 0;
}

/* 0 if it shows nothing. */
static unsigned int generations_with(const struct stat_name *name)
{
	const char *event = name->spec.name;

	if (!name->listed || name->unsupported || name->spec.core == CORE_SMALL)
		return 0;
	return look_up(events, ARRAY_SIZE(events), event, strcspn(event, ":")) ?:
		       look_up(events, ARRAY_SIZE(events), event, strcspn(event, "."));
}

unsigned int generations_of(const struct stat_table *table)
{
	int lacks[NR_GENERATIONS] = { 0 }, fewest = INT_MAX;
	unsigned int found = 0;

	for (size_t i = 0; i < table->nr_names; i++) {
		unsigned int with = generations_with(&table->names[i]);

		for (int g = 0; with && g < NR_GENERATIONS; g++)
			lacks[g] += !(with & 1U << g);
	}
	for (int g = 0; g < NR_GENERATIONS; g++) {
		if (lacks[g] < fewest)
			found = 0;
		if (lacks[g] <= fewest) {
			fewest = lacks[g];
			found |= 1U << g;
		}
	}
	return found;
}

bool generations_allow(unsigned int generations, const char *name)
{
	unsigned int own = look_up(models, ARRAY_SIZE(models), name, strlen(name));

	return !own || own & generations;
}
