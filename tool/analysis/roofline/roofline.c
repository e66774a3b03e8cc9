// SPDX-License-Identifier: GPL-2.0
/* The roofline model: work can go no faster than its arithmetic, nor than its data arrives. */
#include "analysis/roofline/roofline.h"

#include <math.h>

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
	};

	for (int level = 0; level < NR_LEVELS; level++)
		roofline.bandwidth[level] = work ? work->bytes[level].total / work->seconds : NAN;
	if (roofline.flops == 0)
		roofline.bound = BOUND_NO_FLOPS;
	else if (!isnan(roofline.intensity))
		place(&roofline);
	return roofline;
}
