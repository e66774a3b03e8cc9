// SPDX-License-Identifier: GPL-2.0
/* The roofline model: work can go no faster than its arithmetic, nor than its data arrives. */
#include "analysis/roofline/roofline.h"

#include <math.h>

#define AT_THE_ROOF 1.25
#define FAR_BELOW 4
#define CROWDED 0.2
#define AS_LINES                                                                          \
	", as lines read from beyond the last cache. That misses write-backs, streaming " \
	"stores and some prefetches, so the true intensity may be lower."

static const char *advice_for(const struct roofline *roofline)
{
	if (roofline->bound == BOUND_UNKNOWN)
		return "If you know the totals, give them with --flops and --bytes.";
	if (roofline->bound == BOUND_NO_FLOPS)
		return "'tmactl why' also explains integer work.";
	if (roofline->headroom > FAR_BELOW)
		return "It is far below its roof, so something else holds it back first: latency, "
		       "scalar code or waiting. 'tmactl why' says which.";
	if (roofline->bound == BOUND_MEMORY)
		return "Move fewer bytes: keep what is used together, use smaller types, and block "
		       "loops so that data is reused while it is cached.";
	if (roofline->headroom > AT_THE_ROOF)
		return "Use the widest vectors, fused multiply-adds, and several independent sums.";
	return "Only fewer operations, a lower precision or more cores will make it faster.";
}

static const char *method_of(const struct work *work)
{
	if (isnan(work->bytes[LEVEL_MEMORY].total))
		return NULL;
	if (work->bytes[LEVEL_MEMORY].given)
		return "As given with --bytes; nothing checks it.";
	if (work->at_controllers)
		return "Reads and writes at the memory controllers, less what the machine moves "
		       "without the command. Other programs' bursts would count too.";
	return work->user_only ? "Counted at the cores, in user mode only" AS_LINES :
				 "Counted at the cores" AS_LINES;
}

static const char *why_not_controllers(const struct work *work)
{
	if (work->at_controllers || work->bytes[LEVEL_MEMORY].given)
		return NULL;
	return work->drowned ? "too much of the machine's traffic is not the command's" :
			       traffic_lack_text(work->lack);
}

static void place(struct roofline *roofline)
{
	const struct ceilings *ceilings = roofline->ceilings;
	const struct work *work = roofline->work;
	double lowest;

	roofline->bound = roofline->intensity < roofline->ridge ? BOUND_MEMORY : BOUND_COMPUTE;
	roofline->roof =
		fmin(ceilings->flops, roofline->intensity * ceilings->bandwidth[LEVEL_MEMORY]);
	roofline->headroom = roofline->roof / roofline->flops;
	lowest = roofline->roof;
	for (int level = 0; level < LEVEL_MEMORY; level++) {
		double roof =
			work->flops.total / work->bytes[level].total * ceilings->bandwidth[level];

		if (roof < lowest) {
			lowest = roof;
			roofline->tighter_cache = level;
		}
	}
}

struct roofline roofline_of(const struct ceilings *ceilings, const struct work *work,
			    const char *command)
{
	struct roofline roofline = {
		.ceilings = ceilings,
		.work = work,
		.command = command,
		.ridge = ceilings->flops / ceilings->bandwidth[LEVEL_MEMORY],
		.intensity = work ? work->flops.total / work->bytes[LEVEL_MEMORY].total : NAN,
		.flops = work ? work->flops.total / work->seconds : NAN,
		.roof = NAN,
		.headroom = NAN,
		.tighter_cache = -1,
		.crowded = ceilings->crowding > CROWDED,
		.method = work ? method_of(work) : NULL,
		.no_controllers = work ? why_not_controllers(work) : NULL,
	};

	for (int level = 0; level < NR_LEVELS; level++)
		roofline.bandwidth[level] = work ? work->bytes[level].total / work->seconds : NAN;
	if (roofline.flops == 0)
		roofline.bound = BOUND_NO_FLOPS;
	else if (!isnan(roofline.intensity))
		place(&roofline);
	roofline.advice = work ? advice_for(&roofline) : NULL;
	return roofline;
}
